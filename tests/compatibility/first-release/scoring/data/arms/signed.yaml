system:
  callable: arms.py:signed
