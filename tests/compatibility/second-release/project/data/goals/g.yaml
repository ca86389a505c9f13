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
      base_url: ${CHAT_URL}
      model: judge
  graded:
    type: corrected
    of: ok
    labels: grades
arms:
- chat
- code
- imported
- live
baseline: live
decide:
  primary: ok
