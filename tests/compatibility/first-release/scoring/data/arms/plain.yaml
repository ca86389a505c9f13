system:
  callable: arms.py:plain
