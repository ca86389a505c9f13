description: Looks only for each queue's most telling word.
system:
  callable: systems/routers.py:keywords
params: {n_words: 1}
