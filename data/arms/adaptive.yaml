description: Asks the cheapest probe first, and stops once the evidence is clear.
system:
  callable: examples/triage-fleet/replay.py:replay
params: {decider: adaptive, enough: 1.5}
