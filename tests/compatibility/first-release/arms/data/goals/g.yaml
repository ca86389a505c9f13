dataset: d
measures:
  ok: {type: exact_match}
