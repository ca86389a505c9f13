title: Which retriever finds the known questions that match a new one?
statement: |
  A help desk has answered 770 questions, ten for each of 77 intents. Given a new question, a
  retriever ranks ten of them. A known question is relevant if it has the new one's intent.
dataset: questions
baseline: bm25
measures:
  ndcg: {type: ndcg, k: 10, description: nDCG of the top ten.}
  recall: {type: recall, k: 10, description: The share of the relevant questions in the top ten.}
  precision: {type: precision, k: 3, description: The share of the top three that is relevant.}
  mrr: {type: mrr, k: 10, description: One over the rank of the first relevant question.}
decide:
  primary: ndcg
