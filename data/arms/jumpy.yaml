description: Escalates whenever any probe looks a little odd.
system:
  callable: examples/triage-fleet/replay.py:replay
params: {decider: jumpy}
