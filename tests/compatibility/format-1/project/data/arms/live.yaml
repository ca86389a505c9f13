system:
  recorded:
    capture: two
    field: did
