dataset: d
arms:
- plain
measures:
  ok:
    type: judge
    rubric: Quoting
    chat:
      base_url: http://127.0.0.1:37859
      model: m
      api_key_env: SYNTHETIC_JUDGE_KEY
