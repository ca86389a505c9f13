title: Does de-duplication still work?
statement: The pairs of signals are synthetic.
dataset: pairs
measures:
  correct: {type: exact_match}
