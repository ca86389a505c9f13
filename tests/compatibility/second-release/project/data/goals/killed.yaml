dataset: fewer
measures:
  ok:
    type: exact_match
arms:
- killed
