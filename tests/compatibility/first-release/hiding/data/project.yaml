egress: [raw_inputs, raw_outputs, system_config]
