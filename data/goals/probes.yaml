title: Which probes are worth paying for in staging?
statement: |
  Staging triages by keywords today. Each candidate weighs one set of probes, and raises a signal
  above one threshold. They are raced, so those that have plainly lost are not called again. The
  owner accepts one more wrong decision in twenty for a cheaper decider. The data is synthetic.
dataset: staging
arms: [keywords, weigh.*]
baseline: keywords
measures:
  correct:
    description: A real problem was raised, or noise was let go.
    type: python
    function: examples/triage-fleet/scorers.py:correct
decide:
  margin: 0.05
  tie_break: [cost_usd]
