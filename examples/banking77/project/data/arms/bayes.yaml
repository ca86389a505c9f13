description: Multinomial naive Bayes on TF-IDF.
system:
  callable: systems/trained.py:classify
  setup: systems/trained.py:fit
params:
  train: train.csv
  model: bayes
  options: {alpha: 0.1}
# The work is all CPU, so more threads would only add to each latency.
concurrency: 1
