description: A linear support vector machine on TF-IDF.
system:
  callable: systems/trained.py:classify
  setup: systems/trained.py:fit
params:
  train: train.csv
  model: svm
  options: {C: 1, random_state: 0}
# The work is all CPU, so more threads would only add to each latency.
concurrency: 1
