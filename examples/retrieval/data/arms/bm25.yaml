description: BM25 over whole words, with no stemming.
system:
  callable: retrievers.py:search
  setup: retrievers.py:index_bm25
params: {corpus: corpus.jsonl, top: 10, k1: 1.2, b: 0.75}
# The work is all CPU, so more threads would only add to each latency.
concurrency: 1
