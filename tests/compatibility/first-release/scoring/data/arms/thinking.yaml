system:
  callable: arms.py:thinking
