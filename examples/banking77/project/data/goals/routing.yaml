title: Which classifier should route banking questions?
statement: |
  Each customer message has one of 77 intents. The most accurate classifier wins, unless a faster
  one is shown to be within one point of it.

  The data is [Banking77](https://github.com/PolyAI-LDN/task-specific-datasets), labelled by PolyAI
  (Casanueva et al. 2020), under CC BY 4.0.
dataset: b77
baseline: keywords
measures:
  correct: {type: exact_match}
decide:
  primary: correct
  margin: 0.01
