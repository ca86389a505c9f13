description: Weighs three probes, and gives no decision if one times out.
system:
  callable: examples/triage-fleet/replay.py:replay
params: {decider: strict}
