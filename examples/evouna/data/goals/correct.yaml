title: Whose answers would people call correct?
statement: |
  People grade a random sample of the answers, without knowing which system gave them.
  Their verdicts are those of EVOUNA's annotators.
dataset: nq
measures:
  token_f1: {type: token_f1}
  correct: {type: corrected, of: token_f1, labels: annotators}
  words: {type: imported, better: lower, description: The length of an answer.}
decide:
  primary: correct
