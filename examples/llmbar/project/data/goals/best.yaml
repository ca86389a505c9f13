title: Which evaluator is the most accurate?
statement: |
  Each arm is a model with a prompting strategy, asked which of two outputs follows an instruction.
  An item's score is its mean correctness over both orders of presentation.
dataset: llmbar
measures:
  score: {type: imported, label: agreement with people, range: [0, 1]}
