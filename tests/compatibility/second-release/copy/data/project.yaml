egress:
- artifacts
- error_detail
- judge_rationales
- label_notes
- raw_inputs
- raw_outputs
- span_names
- system_config
title: A synthetic project
