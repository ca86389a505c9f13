title: Finding similar banking questions
description: |
  Questions and intents from [Banking77](https://github.com/PolyAI-LDN/task-specific-datasets),
  labelled by PolyAI (Casanueva et al. 2020), under CC BY 4.0.
# The data is public, so its text may be published.
egress: [raw_inputs, raw_outputs, system_config, judge_rationales]
