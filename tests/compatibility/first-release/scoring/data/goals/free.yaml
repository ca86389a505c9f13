dataset: d
decide:
  primary: contains
measures:
  exact_match:
    type: exact_match
  contains:
    type: contains
  numeric:
    type: numeric
  token_f1:
    type: token_f1
  python:
    type: python
    function: scorers.py:five
