import importlib.util

import pytest

from evaluation_harness.decisions import heats, race
from evaluation_harness.stats import corrected
from evaluation_harness.stats.gaffke import BoundedMean, RandomMean
from support.workspace import REPOSITORY


@pytest.fixture
def audit(monkeypatch):
    """The audit's script, loaded by path because a well-known package has its name."""
    folder = REPOSITORY / "benchmarks"
    monkeypatch.syspath_prepend(folder)
    spec = importlib.util.spec_from_file_location("audit", folder / "coverage.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_the_quick_audit_passes_every_method(audit, capsys):
    assert audit.main(["--quick"]) == 0
    table = capsys.readouterr().out
    for method in (
        "gaffke",
        "order_statistics",
        "bentkus",
        "betting_sequence",
        "cluster_bootstrap",
        "jackknife",
        "corrected_gaffke",
        "raced goal",
    ):
        assert f"| {method} |" in table


def test_the_audit_catches_a_bound_without_its_anchor(audit, monkeypatch, capsys):
    def unanchored(self, values, floor, *, mirrored):
        return RandomMean.anchored(values, values.min())

    monkeypatch.setattr(BoundedMean, "_side", unanchored)
    monkeypatch.setattr(audit.coverage_simulated, "CASES", audit.coverage_simulated.CASES[:3])
    assert audit.main(["--quick"]) == 1
    failing = [row for row in capsys.readouterr().out.splitlines() if "FAILS" in row]
    assert {"exact", "100"} <= {row.split(" | ")[3] for row in failing}


def test_the_audit_catches_a_correction_that_trusts_the_judge(audit, monkeypatch):
    def trusting(grades, cheap, others):
        return grades, grades - others.mean()

    monkeypatch.setattr(corrected, "_beside_blocks", trusting)
    failed = [one.population for one in audit.coverage_corrected.findings(20) if one.failed]
    assert {"a useless judge", "equal arms, the judge favours one"} <= set(failed)
    assert "corrected, the judge favours the worse of two arms" in failed


def test_the_audit_catches_a_race_that_does_not_pay_for_its_looks(audit, monkeypatch):
    for module in (heats, race):
        monkeypatch.setattr(module, "level_of_each_look", lambda *_: 0.25)
    failed = {one.population for one in audit.coverage_race.findings(20) if one.failed}
    assert "2 near-equal arms, margin 0" in failed
    assert "2 near-equal arms, and a leader that breaks a limit" in failed


def test_a_race_of_evouna_saves_what_the_docs_say(audit, shared_data, tmp_path):
    racing = importlib.import_module("racing")
    found = racing.saving("EVOUNA", racing.evouna(shared_data), 0.6, tmp_path, n_orders=2)
    assert found.is_met
    assert f"| {found.n_calls:,} |" in (REPOSITORY / "docs/reference/benchmarks.md").read_text()
