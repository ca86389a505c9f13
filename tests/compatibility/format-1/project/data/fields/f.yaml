fields:
  kind:
    type: choice
    values:
    - a
    - b
    public: true
