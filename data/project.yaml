title: Triage fleet (synthetic)
description: |
  An agent reads signals from production, probes for evidence, and dismisses, files or escalates
  each one. Which decider should it use?

  All data here is synthetic, from a seeded simulator. Every figure comes from running the code.
egress: [raw_inputs, raw_outputs, artifacts, error_detail, system_config, label_notes]
