title: Five systems answer Natural Questions
description: |
  The answers and the verdicts on them are from [EVOUNA](https://github.com/wangcunxiang/QA-Eval),
  by its authors and their annotators (arXiv:2305.12421), under the Apache 2.0 licence.
egress: [raw_inputs, raw_outputs]
