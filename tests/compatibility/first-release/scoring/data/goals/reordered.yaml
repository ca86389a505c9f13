dataset: d
arms:
- plain
measures:
  ok:
    type: judge
    rubric: Is it right?
    chat:
      base_url: http://127.0.0.1:37859
      model: m
      api_key_env: SYNTHETIC_JUDGE_KEY
      params:
        temperature: 0
        response_format:
          type: json_schema
          json_schema:
            schema:
              type: object
              properties:
                verdict: {}
                reason: {}
