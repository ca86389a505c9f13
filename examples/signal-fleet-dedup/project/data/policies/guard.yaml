description: The functions are deterministic, so one wrong pair is a regression.
goal: dedup
rules:
  - {id: none-wrong, metric: correct, kind: observed_count, max_failures: 0}
