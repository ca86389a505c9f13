title: Banking77 intent routing
# The data is public, so its text may be published.
egress: [raw_inputs, raw_outputs, system_config]
