dataset: crlf
measures:
  ok: {type: exact_match}
