"""Which way a quantile of another measure is better."""

import pytest

LENGTH = {"type": "python", "function": "m.py:length", "range": [0, 10]}


@pytest.mark.parametrize(
    ("source", "own", "leader", "is_warned_of"),
    [
        ({"type": "token_f1"}, {}, "whole", False),
        ({"type": "token_f1"}, {"better": "lower"}, "empty", False),
        ({"type": "token_f1", "better": "lower"}, {}, "empty", False),
        (LENGTH | {"better": "higher"}, {}, "whole", False),
        (LENGTH, {"better": "higher"}, "whole", False),
        (LENGTH, {}, "empty", True),
    ],
)
def test_a_quantile_follows_its_measure(project, source, own, leader, is_warned_of):
    project.echo_items(10)
    project.write("m.py", "def length(case): return len(case.output)")
    project.arm("whole", "def answer(text): return text")
    project.arm("empty", "def answer(text): return ''")
    median = {"type": "quantile", "of": "score", "q": 0.5, **own}
    project.goal(measures={"score": source, "median": median}, decide={"primary": "median"})
    assert ("Write `better` on either" in project.evh("run --goal g").stderr) == is_warned_of
    assert project.json("goals --goal g")["leader"] == leader
    project.evh("catalog")
    project.evh("verify site")
