title: Can a decider be trusted with customers' reports?
statement: |
  There are few of these reports, and their text is hidden. The data is synthetic.
dataset: customer_reports
arms: [always-dismiss, keywords, thorough]
baseline: keywords
measures:
  triage_cost:
    label: harm from mistakes
    unit: per report
    description: 5 for a missed problem, 1 for a false alarm.
    type: python
    function: examples/triage-fleet/scorers.py:triage_cost
    params: {miss: 5}
    range: [0, 5]
    better: lower
