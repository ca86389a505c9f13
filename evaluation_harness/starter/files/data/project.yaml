title: Starter project
description: |
  A small example to run, read and replace. Its messages are synthetic, and model-labelled.
# Which kinds of text the catalog may publish. Remove this line before you add private data.
egress: [raw_inputs, raw_outputs]
