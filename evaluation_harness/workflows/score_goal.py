"""Bring a goal's score files up to date, without calling any arm."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from evaluation_harness.errors import EvhError
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.runs.budget import Budget
from evaluation_harness.runs.journal import Slot
from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.current import CurrentScores
from evaluation_harness.scoring.grading import Grader
from evaluation_harness.scoring.items import Items
from evaluation_harness.scoring.leniency import lenient_hint
from evaluation_harness.scoring.material import check_items
from evaluation_harness.scoring.pairs import grader_for
from evaluation_harness.scoring.saving import ScoreFile, places_to_retry
from evaluation_harness.scoring.scorer import Explained, Grade, Scorer, is_score
from evaluation_harness.scoring.summary import Spending, Summary
from evaluation_harness.store.datasets import Dataset, read_dataset
from evaluation_harness.store.fingerprints import FileHashes
from evaluation_harness.store.goals import GOALS, Goal
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.judge_settings import record_settings
from evaluation_harness.store.labels import Reference, find_gold, list_silver, read_reference
from evaluation_harness.store.measures import Scored
from evaluation_harness.store.preference_measure import Preference
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.store.runs import Run
from evaluation_harness.store.scores import Scores, score_key
from evaluation_harness.store.settings import read_settings
from evaluation_harness.workflows.free_scores import free_scorer
from evaluation_harness.workflows.progress import Progress


class Scoring:
    """Scores runs on a goal's measures, and keeps a summary of what it did.

    Constructing one loads every measure, so that a fault in one is found before anything is paid
    for.
    """

    def __init__(
        self, project: Project, name: str, goal: Goal, budget: Budget, progress: Progress
    ) -> None:
        self.project, self.name, self.goal = project, name, goal
        self.summary = Summary()
        self.measures = {n: m for n, m in goal.measures.items() if isinstance(m, Scored)}
        self._budget, self.progress = budget, progress
        self._current = CurrentScores(project)
        self._given: dict[tuple[str, str], Mapping[Slot, Grade]] = {}
        self.scorers: dict[str, Scorer] = {}
        for measure in self.measures:
            try:
                self.scorers[measure] = self._scorer(measure)
            except EvhError as error:
                raise self._blamed(error, measure) from None

    def items(self, dataset: Dataset) -> Items:
        return self._current.items(dataset)

    def grader(
        self,
        measure: str,
        dataset: Dataset,
        reference: Reference | None,
        baseline: Run | None = None,
    ) -> Grader:
        """Return the grader for a measure on a dataset, against a reference.

        A preference compares with the run `baseline`, or else with the run of the goal's baseline.
        """
        items, declared = self.items(dataset), self.measures[measure]
        if isinstance(declared, Preference):
            baseline = baseline or Evidence(self.project).baseline_run(self.goal, dataset.dataset)
            declared = declared.against(baseline)
        return grader_for(self.scorers[measure], declared, items, reference)

    def check(self, dataset: Dataset, *, needs_keys: bool) -> None:
        """Refuse what would otherwise fail only once the arms had been paid for."""
        gold = find_gold(self.project, dataset)
        for measure, declared in self.goal.measures.items():
            if doubt := declared.source_warning(self.goal.source_of(measure)):
                self.progress.note(f"{measure}: {doubt}")
        for measure, scorer in self.scorers.items():
            try:
                for warning in self.grader(measure, dataset, gold).check_labels():
                    self.progress.note(f"{measure}: {warning}")
                for warning in scorer.warnings():
                    self.progress.note(f"{measure}: {warning}")
                if needs_keys:
                    scorer.connect()
            except EvhError as error:
                raise self._blamed(error, measure) from None

    def score(
        self,
        arms: Iterable[str],
        *,
        reference_id: str | None = None,
        afresh: bool = False,
        pays: bool = True,
        evidence: Evidence | None = None,
    ) -> None:
        """Score the arms' runs wherever their scores are missing, stale or failed.

        Runs are scored against gold, and against each silver reference by the measures that are
        free. With `reference_id`, only that reference is used. `afresh` runs free measures again
        even where their scores look current. With `pays` false, paid measures are skipped.
        `evidence` saves listing the runs again, if none has been written since it was made.
        """
        evidence = evidence or Evidence(self.project)
        wanted = self._references(evidence, reference_id)
        for declared in self.measures.values():
            if pays and isinstance(declared, Judge):
                record_settings(self.project, declared)
        for dataset, references in wanted:
            measures = evidence.scored_measures(self.goal, dataset.dataset)
            for name in self.goal.preferences if pays else ():
                if name not in measures:
                    self.progress.note(
                        f"{name} is not scored on {dataset.dataset}: the baseline "
                        f"`{self.goal.baseline}` has no current run there to compare with."
                    )
            for run in _runs_to_score(evidence, arms, dataset):
                done = set()
                for reference in references:
                    is_extra = reference_id is None and reference is not references[0]
                    for name, measure in measures.items():
                        key = score_key(run, measure, reference)
                        if key in done or (self.scorers[name].is_paid and (is_extra or not pays)):
                            continue
                        done.add(key)
                        self._update(name, measure, run, dataset, reference, afresh=afresh)

    def score_earlier_runs(
        self, arms: Iterable[str], *, every: bool = False, evidence: Evidence | None = None
    ) -> None:
        """Keep the free scores of the arms' earlier runs up to date, for history and the catalog.

        This covers the runs whose outputs the catalog publishes, or with `every`, all complete
        runs.
        """
        evidence = evidence or Evidence(self.project)
        dataset = evidence.dataset(self.goal.dataset)
        gold = find_gold(self.project, dataset)
        n_kept = max(read_settings(self.project).earlier_runs, 1)
        free = [name for name, scorer in self.scorers.items() if not scorer.is_paid]
        for arm in evidence.known_arms.intersection(arms):
            own = evidence.runs_of(arm, dataset.dataset)
            for run in own if every or not own else evidence.before(own[-1])[:n_kept]:
                if run.status == "DECIDED" and run.dataset_sha256 == dataset.sha256:
                    for name in free:
                        measure = self.measures[name]
                        if not self._current.scores(evidence.hashes, run, measure, gold):
                            self._update(name, measure, run, dataset, gold, afresh=False)

    def questions_to_ask(self, name: str, arms: Iterable[str]) -> list[str]:
        """Return the prompts that `score` would send to this judge about the stored outputs."""
        from evaluation_harness.scoring.stored_judge import StoredJudge

        evidence, judge = Evidence(self.project), self.scorers[name]
        assert isinstance(judge, StoredJudge)
        questions = {}
        for dataset, (gold, *_) in self._references(evidence, None):
            if not (measure := evidence.scored_measures(self.goal, dataset.dataset).get(name)):
                continue
            grader = self.grader(name, dataset, gold)
            for run in _runs_to_score(evidence, arms, dataset):
                earlier = self._current.scores(evidence.hashes, run, measure, gold)
                rows = self._current.outputs(run)
                rows = [rows[place] for place in places_to_retry(earlier)] if earlier else rows
                is_owed = earlier and earlier.owes_fresh_replies
                for case in grader.cases(rows):
                    for request in judge.requests(case) if isinstance(case, Case) else ():
                        if is_owed or not is_score(judge.stored_grade(request)):
                            questions[request.sha256] = request.prompt
        return list(questions.values())

    def take_grades(self, run: Run, grades: Mapping[str, Mapping[Slot, Grade]]) -> None:
        """Keep the grades on gold that a run received while running, so that none is made twice."""
        self._given |= {(run.run, measure): own for measure, own in grades.items()}

    def graded(
        self, measure: str, grader: Grader, run: Run, rows: Sequence[OutputRow]
    ) -> list[Grade]:
        """Grade the rows, and note in the summary the failures and hints to show the user."""
        is_silver = grader.reference and grader.reference.silver
        given = {} if is_silver else self._given.pop((run.run, measure), {})
        new = iter(grader.grade([r for r in rows if (r["item"], r["replicate"]) not in given]))
        slots = ((row["item"], row["replicate"]) for row in rows)
        grades = [given[slot] if slot in given else next(new) for slot in slots]
        for row, grade in zip(rows, grades, strict=True):
            if isinstance(grade, Explained) and grade.kind:
                self.summary.note(measure, run, row, grade)
        if not is_silver and (hint := lenient_hint(grader, rows, grades)):
            self.summary.hints.setdefault((measure, run.arm, run.dataset), hint)
        return grades

    def _update(
        self,
        name: str,
        measure: Scored,
        run: Run,
        dataset: Dataset,
        reference: Reference | None,
        *,
        afresh: bool,
    ) -> None:
        """Score a whole run if it has no current scores, and otherwise retry its failed scores."""
        scorer = self.scorers[name]
        earlier = self._current.scores(FileHashes(self.project), run, measure, reference)
        places: Sequence[int] = range(run.n_items * run.replicates)
        asks_again = scorer.asks_again
        if earlier and not (afresh and (asks_again or not scorer.is_paid)):
            places = places_to_retry(earlier)
        if not places:
            self.summary.n_unchanged += 1
            return
        baseline = measure.baseline if isinstance(measure, Preference) else None
        key, grader = (
            score_key(run, measure, reference),
            self.grader(name, dataset, reference, baseline),
        )
        rows = self._current.outputs(run)
        scorer.asks_again |= bool(earlier and earlier.owes_fresh_replies)
        self._grade(name, ScoreFile(self.project, run, measure, key, rows, grader), places, earlier)
        scorer.asks_again = asks_again

    def _grade(
        self, measure: str, file: ScoreFile, places: Sequence[int], earlier: Scores | None
    ) -> None:
        rows = [file.rows[place] for place in places]
        grades = self.graded(measure, file.grader, file.run, rows)
        if file.save(dict(zip(places, grades, strict=True)), earlier):
            self.summary.n_written += 1
        else:
            self.summary.n_unchanged += 1

    def _references(
        self, evidence: Evidence, wanted: str | None
    ) -> list[tuple[Dataset, list[Reference | None]]]:
        project, datasets = self.project, [evidence.dataset(name) for name in self.goal.datasets]
        if wanted is None:
            return [(d, [find_gold(project, d), *list_silver(project, d)]) for d in datasets]
        found: list[tuple[Dataset, list[Reference | None]]] = []
        refusals = []
        for dataset in datasets:
            try:
                found.append((dataset, [read_reference(project, dataset, wanted)]))
            except EvhError as error:
                refusals.append(error)
        if not found:
            raise refusals[0]
        return found

    def _scorer(self, name: str) -> Scorer:
        measure = self.measures[name]
        if isinstance(measure, Judge):
            from evaluation_harness.scoring.judge import JudgeScorer

            spending = self.summary.judges[name] = Spending()
            judge = JudgeScorer(measure, self._current.verdicts(measure), self._budget, spending)
            judge.on_progress = partial(self.progress.update, f"judge {name}")
            for dataset in self.goal.datasets if measure.further_material else ():
                check_items(measure, self.items(read_dataset(self.project, dataset)))
            return judge
        return free_scorer(self.project, measure, self._current)

    def _blamed(self, error: EvhError, measure: str) -> EvhError:
        return (
            error
            if error.file
            else GOALS.blame(self.project, self.name, error, "measures", measure)
        )


def _runs_to_score(evidence: Evidence, arms: Iterable[str], dataset: Dataset) -> Iterator[Run]:
    """Return each arm's latest run, which a gate reads, and the run that counts in a goal."""
    found = {}
    for arm in arms:
        runs = evidence.runs_of(arm, dataset.dataset)
        for run in filter(None, [*runs[-1:], evidence.run_for_goal(arm, dataset.dataset)]):
            if evidence.can_be_scored(arm, run):
                found[run.run] = run
    return iter(found.values())
