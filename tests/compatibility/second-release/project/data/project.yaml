title: A synthetic project
egress:
- raw_inputs
- raw_outputs
- judge_rationales
- artifacts
- error_detail
- system_config
- label_notes
- span_names
