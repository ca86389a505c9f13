dataset: long
measures:
  ok:
    type: exact_match
arms:
- racer.*
