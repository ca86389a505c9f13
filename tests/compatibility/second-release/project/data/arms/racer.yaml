system:
  callable: arms.py:answer
  state:
  - calls.log
matrix:
  params.wrong:
  - 0
  - 40
