description: The cosine of TF-IDF vectors over runs of three to five letters.
system:
  callable: retrievers.py:search
  setup: retrievers.py:index_pieces
params: {corpus: corpus.jsonl, top: 10}
concurrency: 1
