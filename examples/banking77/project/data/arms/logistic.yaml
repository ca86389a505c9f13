description: Logistic regression on TF-IDF.
system:
  callable: systems/trained.py:classify
  setup: systems/trained.py:fit
params:
  train: train.csv
  model: logistic
  options: {C: 10, max_iter: 200}
# The work is all CPU, so more threads would only add to each latency.
concurrency: 1
