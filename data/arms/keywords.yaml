description: Reads the message for alarming words, and asks no probe.
system:
  callable: examples/triage-fleet/replay.py:replay
params: {decider: keywords}
