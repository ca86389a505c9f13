description: A stub that costs nothing. Any real decider must beat it.
system:
  callable: examples/triage-fleet/replay.py:replay
params: {decider: always_dismiss}
