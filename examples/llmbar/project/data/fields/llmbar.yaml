fields:
  subset: {type: choice, values: [Natural, Neighbor, GPTInst, GPTOut, Manual], public: true}
