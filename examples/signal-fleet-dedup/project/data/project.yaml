title: De-duplication guard (synthetic)
egress: [raw_inputs, raw_outputs]
