system:
  recorded:
    capture: c
    field: output
