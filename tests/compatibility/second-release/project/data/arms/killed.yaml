system:
  callable: arms.py:answer
  state:
  - calls.log
params:
  wrong: 1
concurrency: 1
