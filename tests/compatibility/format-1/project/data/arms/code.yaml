system:
  callable: systems/code.py:answer
replicates: 2
