description: The intent whose name shares the most words with the message.
system:
  callable: systems/simple.py:keywords
  setup: systems/simple.py:find_keywords
params:
  train: train.csv
# The work is all CPU, so more threads would only add to each latency.
concurrency: 1
