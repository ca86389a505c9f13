goal: g
rules:
- id: r0
  metric: ok
  min: 0.7
- id: r1
  metric: judged
  min: 0.7
