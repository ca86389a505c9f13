description: Weighs a fixed set of probes, and raises the signal if the evidence passes a threshold.
system:
  callable: examples/triage-fleet/replay.py:replay
params: {decider: weigh}
matrix:
  probes:
    metrics: {params.probes: [metrics]}
    logs: {params.probes: [logs]}
    traces: {params.probes: [traces]}
    all: {params.probes: [metrics, logs, traces]}
  threshold:
    eager: {params.raise_above: -3}
    even: {params.raise_above: 0}
    wary: {params.raise_above: 3}
