title: Triage fleet (synthetic)
description: |
  An agent reads signals from production, probes for evidence, and decides which to raise. All
  data is synthetic, and every figure comes from running the code.
egress: [raw_inputs, raw_outputs, artifacts, error_detail, system_config, label_notes]
