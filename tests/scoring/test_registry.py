"""A new measure is one module and one line of the registry."""

import subprocess
import sys

import pytest

from evaluation_harness import measures
from evaluation_harness.store.measure_types import MEASURE_TYPES

SHORT_ENOUGH = """
from typing import Literal

from evaluation_harness.scoring.measure import PassFail


class ShortEnough(PassFail):
    type: Literal["short_enough"]
    most: int

    def score(self, case):
        return float(len(case.output) <= self.most)
"""


@pytest.fixture
def short_enough(tmp_path, monkeypatch):
    (tmp_path / "added").mkdir()
    (tmp_path / "added/short_enough.py").write_text(SHORT_ENOUGH)
    monkeypatch.setattr(measures, "__path__", [*measures.__path__, str(tmp_path / "added")])
    monkeypatch.setitem(MEASURE_TYPES, "short_enough", "measures.short_enough:ShortEnough")


@pytest.mark.usefixtures("short_enough")
def test_a_module_and_a_line_reach_every_surface(project):
    project.echo_items(20)
    project.arm("echo", "def answer(text): return text")
    project.goal(measures={"ok": {"type": "short_enough", "most": 2}})
    project.policy({"kind": "observed_count", "max_failures": 9})
    project.evh("validate")
    project.evh("run --goal g")
    assert project.standings()["echo"]["metrics"]["ok"]["estimate"] == 0.5
    assert project.json("gate p --arm echo", code=1)["decisions"][0]["status"] == "FAIL"
    project.evh("catalog")
    project.evh("verify site")

    project.goal(measures={"ok": {"type": "short_enough", "most": 2, "mosr": 2}})
    assert "`most`" in project.evh("goals", code=2).stderr


def test_reading_a_goal_imports_only_the_measures_that_it_uses():
    code = (
        "import sys; from evaluation_harness.store.goals import Goal; "
        "Goal(dataset='d', measures={'m': {'type': 'json_schema', 'schema': {}}}); "
        "print(*(m for m in sys.modules if '.measures.' in m or m == 'jsonschema'))"
    )
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert imported.split() == [b"evaluation_harness.measures.json_schema"]
