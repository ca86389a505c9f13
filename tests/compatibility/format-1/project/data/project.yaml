title: A synthetic project in format 1
egress:
- raw_inputs
- raw_outputs
