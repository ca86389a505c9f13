egress:
- raw_inputs
- raw_outputs
title: A synthetic project in format 1
