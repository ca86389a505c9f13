"""Whatever has happened to a project, its verdicts are those that its files give today.

Hypothesis edits, runs, imports, interrupts and merges in random order. After each step, every
ALLOW and every "established" must also be the answer of a fresh project with the same files.

The search is seeded and short. For a long one, with new sequences each time:

    EVH_TEST_SEQUENCES=200 pytest tests/test_sequences.py
"""

import os
import shlex
from collections import Counter
from itertools import count

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from support.sequence_files import (
    ARMS,
    AUTHORED_ARMS,
    DECISIVE_EDITS,
    EDITS,
    FILES,
    HARMLESS_EDITS,
    IMPORTED_ARM,
    ITEMS,
    POLICIES,
)
from support.sequence_project import SequenceProject

N_LONG_SEQUENCES = int(os.environ.get("EVH_TEST_SEQUENCES", "0"))
SEARCH = settings(
    max_examples=N_LONG_SEQUENCES or 5,
    stateful_step_count=30 if N_LONG_SEQUENCES else 12,
    derandomize=not N_LONG_SEQUENCES,
    suppress_health_check=list(HealthCheck),
)

COLUMNS = {
    "all yes": dict.fromkeys(ITEMS, "yes"),
    "half yes": {item: "yes" if int(item) % 2 else "no" for item in ITEMS},
    "all no": dict.fromkeys(ITEMS, "no"),
}
FIRST_LABELS, FIRST_IMPORT = "all yes", "all no"
OTHER_BRANCH = {"main": "side", "side": "main"}

edits = st.sampled_from(list(EDITS))
choices = st.integers(0, 2)
columns = st.sampled_from(list(COLUMNS))
branches = st.sampled_from(list(OTHER_BRANCH))
authored_arms = st.sampled_from(AUTHORED_ARMS)


class Projects:
    """Makes the projects of this file's tests. Nothing is run from nothing twice."""

    def __init__(self, tmp_path_factory):
        self._folders = tmp_path_factory
        self._fresh = {}
        self._first = self._from_nothing(FILES, COLUMNS[FIRST_LABELS], FIRST_IMPORT)
        self._first.git("init", "--initial-branch=main")
        self._first.commit()
        self._first.git("branch", "side")

    def starting_point(self):
        """A project that is wholly run and committed, with two branches."""
        return self._first.copy_to(self._folders.mktemp("lived") / "project")

    def fresh(self, files, labels, imported):
        """A project that was run from nothing, and its verdicts."""
        key = repr((files, labels, imported))
        if key not in self._fresh:
            project = self._from_nothing(files, labels, imported)
            self._fresh[key] = project, project.verdicts()
        return self._fresh[key]

    def _from_nothing(self, files, labels, imported):
        root = self._folders.mktemp("fresh")
        return SequenceProject.from_nothing(root, files, labels, {IMPORTED_ARM: COLUMNS[imported]})


class Life(RuleBasedStateMachine):
    """What may happen to a project. `seen` counts the steps, and the claims that were checked."""

    def __init__(self, projects, seen):
        super().__init__()
        self.projects, self.seen = projects, seen
        self.project = projects.starting_point()
        self.clock = count(1)
        self.branch = "main"
        self.latest_import = dict.fromkeys(OTHER_BRANCH, (0, FIRST_IMPORT))
        self.labels = COLUMNS[FIRST_LABELS]
        self.undo = []
        self.is_wholly_run = False
        self.verdicts = None

    def fresh(self):
        _, imported = self.latest_import[self.branch]
        return self.projects.fresh(self.project.authored_files(), self.labels, imported)

    @invariant()
    def no_verdict_is_false(self):
        self.verdicts = self.project.verdicts()
        claims = self.verdicts.claims()
        if claims or self.is_wholly_run:
            _, truth = self.fresh()
            assert claims == {question: truth.answers[question] for question in claims}
            # Never deciding would pass the check above.
            assert not self.is_wholly_run or self.verdicts == truth
        self.is_wholly_run = False
        self.seen.update(steps=1, established="goal" in claims, allowed="ALLOW" in claims.values())

    # Editing

    @rule(what=edits, choice=choices)
    def edit(self, what, choice):
        self.apply(EDITS[what], choice)

    @rule(what=edits, choice=choices)
    def edit_and_run(self, what, choice):
        self.edit(what, choice)
        self.no_verdict_is_false()
        self.run_all()

    @precondition(lambda self: self.undo)
    @rule()
    def revert(self):
        self.project.save(*self.undo.pop())

    @rule(what=st.sampled_from(list(HARMLESS_EDITS)))
    def edit_harmlessly(self, what):
        self.apply(HARMLESS_EDITS[what], 0)
        assert self.project.verdicts() == self.verdicts

    @rule(end=st.sampled_from([b"\r\n", b"\n"]))
    def change_line_ends(self, end):
        for path, content in self.project.authored_files().items():
            self.project.save(path, content.replace(b"\r\n", b"\n").replace(b"\n", end))
        assert self.project.verdicts() == self.verdicts

    @rule(to=st.sampled_from(["all no", "all yes"]))
    def correct_labels(self, to):
        self.labels = COLUMNS[to]
        self.project.correct_labels(f"correction-{next(self.clock)}", self.labels)

    def apply(self, edit, choice):
        before = self.project.read(edit.path)
        self.undo.append((edit.path, before))
        self.project.save(edit.path, edit.applied_to(before, choice))

    # Running and scoring

    @rule(flags=st.sampled_from(["", "--fresh"]))
    def run_all(self, flags=""):
        self.project.evh(f"run --goal g {flags}")
        self.is_wholly_run = True

    @rule(arm=authored_arms, flags=st.sampled_from(["", "--fresh"]))
    def run_one(self, arm, flags):
        self.project.evh(f"run --goal g --arm {arm} {flags}")

    @rule(arm=st.sampled_from(ARMS), policy=st.sampled_from(POLICIES))
    def run_with_policy(self, arm, policy):
        done = self.project.evh(f"run --goal g --arm {arm} --policy {policy}", code=None)
        if done.returncode == 0:
            _, truth = self.fresh()
            assert truth.answers[f"{policy} of {arm}"] == "ALLOW"

    @rule(arm=authored_arms)
    def run_from_python(self, arm):
        self.project.run_from_python(arm)

    @rule()
    def rescore(self):
        self.project.evh("rescore --goal g")

    @rule(arm=authored_arms, signal=st.sampled_from(["INT", "KILL"]))
    def interrupt(self, arm, signal):
        self.project.run_afresh_while(arm, f"kill -{signal} $PPID", in_own_process=signal == "KILL")

    @rule(what=st.sampled_from(list(DECISIVE_EDITS)), arm=authored_arms)
    def save_during_a_run(self, what, arm):
        path = EDITS[what].path
        self.undo.append((path, self.project.read(path)))
        content = EDITS[what].applied_to(self.project.read(path), choice=0)
        saving = f"printf %s {shlex.quote(content.decode())} > {path}" if content else f"rm {path}"
        self.project.run_afresh_while(arm, saving)

    # Importing

    @rule(outputs=columns)
    def import_results(self, outputs):
        self.project.import_outputs(IMPORTED_ARM, COLUMNS[outputs])
        if outputs != self.latest_import[self.branch][1]:  # Repeating an import changes nothing.
            self.latest_import[self.branch] = (next(self.clock), outputs)
        self.rescore()

    @rule(arm=authored_arms)
    def import_what_an_authored_arm_answers(self, arm):
        """These results are true today, and must not outlive an edit to the arm."""
        fresh, _ = self.fresh()
        outputs = {item: answer["output"] for item, answer in fresh.outputs(arm=arm).items()}
        if None not in outputs.values():
            self.project.import_outputs(arm, outputs, code=None)
            self.rescore()

    # Working with git

    @rule()
    def switch_branch(self):
        self.project.commit()
        self.branch = OTHER_BRANCH[self.branch]
        self.project.git("switch", self.branch)
        self.labels = self.project.gold()

    @rule(winner=branches)
    def merge(self, winner):
        self.project.commit()
        self.project.merge(OTHER_BRANCH[self.branch], winner)
        self.latest_import[self.branch] = max(self.latest_import.values())
        self.labels = self.project.gold()

    @rule()
    def check_out_as_on_windows(self):
        self.project.commit()
        self.project.check_out_with_crlf()
        assert self.project.verdicts() == self.verdicts

    # Single steps would seldom line up like the next two.

    @rule(first=columns, second=columns, there=columns, winner=branches)
    def import_on_both_branches(self, first, second, there, winner):
        self.import_results(first)
        self.import_results(second)
        self.switch_branch()
        self.import_results(there)
        self.merge(winner)
        self.rescore()

    @rule(here=edits, there=edits, winner=branches)
    def edit_and_run_on_both_branches(self, here, there, winner):
        self.edit(here, choice=0)
        self.project.evh("run --goal g")
        self.switch_branch()
        self.edit(there, choice=1)
        self.project.evh("run --goal g")
        self.merge(winner)


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    return Projects(tmp_path_factory)


def test_no_sequence_of_steps_gives_a_false_verdict(projects):
    seen = Counter()
    run_state_machine_as_test(lambda: Life(projects, seen), settings=SEARCH)
    assert min(seen["established"], seen["allowed"]) > seen["steps"] / 5, seen


@pytest.mark.parametrize("what", DECISIVE_EDITS)
def test_each_kind_of_edit_changes_a_verdict_and_is_noticed(projects, what):
    life = Life(projects, Counter())
    _, before = life.fresh()
    life.edit_and_run(what, choice=0)
    life.no_verdict_is_false()
    assert life.verdicts.answers != before.answers


@pytest.mark.parametrize("signal", ["INT", "KILL"])
def test_an_interruption_stops_a_run_half_way(projects, signal):
    life = Life(projects, Counter())
    life.interrupt("coded", signal)
    stopped = [run["arm"] for run in life.project.json("runs") if run["status"] != "DECIDED"]
    assert stopped == ["coded"]
