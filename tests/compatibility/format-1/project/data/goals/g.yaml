dataset: d
measures:
  ok:
    type: exact_match
  length:
    type: python
    function: scorers.py:length
    range:
    - 0
    - 3
  judged:
    type: judge
    rubric: Is it yes?
    chat:
      base_url: http://127.0.0.1:39575
      model: m
baseline: live
decide:
  primary: ok
