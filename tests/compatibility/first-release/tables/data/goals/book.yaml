dataset: book
measures:
  ok: {type: exact_match}
