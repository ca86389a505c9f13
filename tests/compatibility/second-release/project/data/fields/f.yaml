fields:
  name:
    public: true
