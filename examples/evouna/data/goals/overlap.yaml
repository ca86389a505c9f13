title: Whose answers overlap most with the gold answer?
dataset: nq
measures:
  token_f1: {type: token_f1, label: word overlap}
