description: The fleet's de-duplication functions, as they are today.
system:
  callable: dedup.py:relation
