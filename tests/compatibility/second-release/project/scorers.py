"""A synthetic measure that gives a reason."""

from evaluation_harness import Score


def length(case):
    return Score(len(case.output), reason="Its letters.")
