title: Which router should sort support messages?
statement: |
  Each message belongs to one of three queues: billing, shipping or account.
  The messages are synthetic.
dataset: starter
baseline: first-word
measures:
  correct: {type: exact_match, description: The message reached the right queue.}
decide:
  primary: correct
  margin: 0.02
