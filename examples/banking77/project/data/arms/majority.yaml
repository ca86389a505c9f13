description: Always the commonest intent in the training data.
system:
  callable: systems/simple.py:majority
  setup: systems/simple.py:find_commonest
params:
  train: train.csv
# The work is all CPU, so more threads would only add to each latency.
concurrency: 1
