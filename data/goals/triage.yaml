title: Which decider should triage the fleet's signals?
statement: |
  A false alarm counts 1 towards the harm, and a missed problem 5. Giving no decision is wrong
  either way. A decider may raise no more false alarms than production does. The fleet sends about
  100 signals a week, and its owner accepts one more false alarm each working day for a cheaper
  decider: that is the margin, 0.05 for each signal. The data is synthetic.
dataset: decisions_v2_test
also_on: [decisions_v2_validation]
arms: [production, always-dismiss, keywords, jumpy, strict, thorough, adaptive]
baseline: production
measures:
  triage_cost:
    label: harm from mistakes
    unit: per signal
    description: 5 for a missed problem, 1 for a false alarm.
    type: python
    function: &cost examples/triage-fleet/scorers.py:triage_cost
    params: {miss: 5}
    range: [0, 5]
    better: lower
  false_alarm:
    label: false alarms
    description: The share of noise that was not let go.
    type: python
    function: examples/triage-fleet/scorers.py:false_alarm
    better: lower
  missed:
    label: missed problems
    description: The share of real problems that nobody was told of.
    type: python
    function: examples/triage-fleet/scorers.py:missed
    better: lower
  triage_cost_p3:
    label: harm with a miss at 3
    description: The same, with a miss at 3.
    type: python
    function: *cost
    params: {miss: 3}
    range: [0, 3]
    better: lower
  triage_cost_p10:
    label: harm with a miss at 10
    description: The same, with a miss at 10.
    type: python
    function: *cost
    params: {miss: 10}
    range: [0, 10]
    better: lower
  model_triage_cost:
    label: harm before the gates
    description: The decider's own decision, before the fleet's gates.
    type: python
    function: *cost
    params: {miss: 5, stage: model}
    range: [0, 5]
    better: lower
decide:
  primary: triage_cost
  # Five more false alarms a week, on 100 signals.
  margin: 0.05
  # Decisions on one fingerprint are not independent, so the dataset is grouped.
  allow_approximate_methods: true
  limits: {false_alarm: baseline}
  tie_break: [cost_usd, latency_ms]
