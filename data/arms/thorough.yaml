description: Weighs metrics, logs and traces, every time.
system:
  callable: examples/triage-fleet/replay.py:replay
params: {decider: thorough}
