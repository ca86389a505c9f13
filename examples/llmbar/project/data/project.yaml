title: LLMBar evaluators
description: |
  Results and gold labels from [LLMBar](https://github.com/princeton-nlp/LLMBar), by its authors
  (arXiv:2310.07641), under the MIT licence.
