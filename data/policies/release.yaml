description: What a decider must show before it replaces production's.
goal: triage
allow_approximate_methods: true
rules:
  - {id: better, metric: triage_cost, kind: superiority}
  - {id: no-noisier, metric: false_alarm, kind: non_inferiority, margin: 0.03}
  - {id: few-misses, metric: missed, max: 0.15}
