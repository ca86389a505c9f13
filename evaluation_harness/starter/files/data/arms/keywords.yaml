description: Counts each queue's keywords.
system:
  callable: systems/routers.py:keywords
params: {n_words: 10}
