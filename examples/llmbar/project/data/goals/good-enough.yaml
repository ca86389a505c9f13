title: Which evaluator is within five points of the best?
statement: The same results, where a difference of five points does not matter.
dataset: llmbar
measures:
  score: {type: imported, label: agreement with people, range: [0, 1]}
decide: {margin: 0.05}
