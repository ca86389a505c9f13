"""Read one goal of a live project, with its scores and policies, filtered for the audience."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np

from evaluation_harness.decisions.board import Board, Codes, Scale
from evaluation_harness.decisions.gate import require_current
from evaluation_harness.evidence.boards import named_runs_board, read_board
from evaluation_harness.evidence.class_names import read_class_names
from evaluation_harness.evidence.current import Evidence
from evaluation_harness.evidence.gating import Gating, policies_of
from evaluation_harness.evidence.graded_columns import gradings_of
from evaluation_harness.evidence.peoples_grades import read_peoples_grades
from evaluation_harness.evidence.versions import count_other_versions
from evaluation_harness.measures.corrected import Corrected
from evaluation_harness.measures.imported import Imported
from evaluation_harness.store.clean_config import config_of
from evaluation_harness.store.datasets import Dataset
from evaluation_harness.store.goals import GOALS
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.labels import Reference, find_gold, list_silver
from evaluation_harness.store.measures import Scored
from evaluation_harness.store.policies import POLICIES
from evaluation_harness.store.runs import Run, imported_column
from evaluation_harness.views.goals import shapes
from evaluation_harness.views.goals.earlier_runs import EarlierRuns
from evaluation_harness.views.goals.gate import Gatekeeper, is_on_board
from evaluation_harness.views.goals.scored import ScoredGoal
from evaluation_harness.views.goals.slicing import Remedy, Slicing, Unsliced, slicings_of
from evaluation_harness.views.privacy.anonymous import published_order, reordered
from evaluation_harness.views.privacy.columns import Items, Notes
from evaluation_harness.views.privacy.guard import Guard
from evaluation_harness.views.privacy.text import Guarded, Shown, Withheld
from evaluation_harness.views.sources.live_datasets import reference_view
from evaluation_harness.views.sources.live_earlier import read_earlier_runs
from evaluation_harness.views.sources.parts_read import expected_of, extracted_from


class LiveGoal:
    """Reads one goal's boards, notes, earlier runs and gates, on behalf of `LiveFacts`."""

    def __init__(self, guard: Guard, evidence: Evidence, name: str) -> None:
        self._guard, self._evidence, self._project = guard, evidence, guard.project
        self._name, self._goal = name, evidence.goal(name)
        self._file = self._project.relative(GOALS.path(self._project, name))
        self._label_readers = {
            key
            for key, measure in self._goal.measures.items()
            if isinstance(measure, Scored) and measure.may_read_reference
        }
        self.scored, self._items = cache(self._scored), cache(self._read_items)

    def board(self, arms: Sequence[str]) -> Board:
        return named_runs_board(self._evidence, self._name, self._goal, arms)

    def notes(self, run: Run, board: int) -> dict[str, Notes]:
        _, reference = self._settings[board]
        scores = self._evidence.scores(self._goal, run, reference)
        measures = self._evidence.scored_measures(self._goal, run.dataset)
        notes = {
            key: self._guard.notes(run, one, measures[key], reference)
            for key, one in scores.items()
            if one.notes_sha256
        }
        read_outputs = cache(partial(self._guard.outputs, run))
        for key, measure in self._goal.measures.items():
            if key in scores and isinstance(measure, Scored) and measure.parts_read:
                own = notes.get(key, Notes(Shown({}), Shown({})))
                if measure.extract or measure.output_path:
                    own = replace(own, extracted=extracted_from(read_outputs(), measure))
                if key in self._label_readers:
                    own = replace(own, expected=expected_of(self._items(board), measure))
                notes[key] = own
        reasons = self._guard.imported_notes(run)
        for key, measure in self._goal.measures.items():
            if isinstance(measure, Imported) and run.imported:
                column = imported_column(measure.column or key, run.imported.columns)
                notes |= {key: reasons[column]} if column in reasons else {}
        return notes

    def earlier_runs(self) -> EarlierRuns:
        dataset, reference = self._settings[0]
        return read_earlier_runs(
            self._evidence,
            self._goal,
            reference,
            self.scored(()).boards[0],
            most=self._guard.settings.earlier_runs,
            rows=partial(self._named_and_unnamed, dataset.dataset),
        )

    def gate(self, gating: Gating, arm: str, baseline: str | None) -> shapes.GateView:
        baseline = gating.baseline_of(arm, baseline)
        board = gating.board(*filter(None, [arm, baseline]))
        return self._gatekeeper(gating, board).gate(arm, baseline)

    def gate_new_arm(self, gating: Gating, arm: str) -> shapes.GateView:
        return self._gatekeeper(gating, gating.board(arm)).gate_without_baseline(arm)

    @cached_property
    def _settings(self) -> list[tuple[Dataset, Reference | None]]:
        """The dataset and reference of each board: for each dataset, gold first, then silver."""
        project, settings = self._project, []
        for dataset in map(self._evidence.dataset, self._goal.datasets):
            silver = list_silver(project, dataset) if self._label_readers else []
            settings += [(dataset, one) for one in [find_gold(project, dataset), *silver]]
        return settings

    def _read_items(self, board: int) -> Items:
        dataset, reference = self._settings[board]
        return self._guard.items(
            dataset.dataset, reference.id if reference and reference.silver else None
        )

    def _scored(self, also: tuple[str, ...]) -> ScoredGoal:
        goal, guard, evidence = self._goal, self._guard, self._evidence
        arms = evidence.arms_of(goal)
        arms += [a for a in also if a not in arms and evidence.pick(a, goal.dataset)]
        boards: list[Board] = []
        settings = []
        for dataset, reference in self._settings:
            runs = {arm: evidence.run_for_goal(arm, dataset.dataset) for arm in arms}
            is_withheld = guard.scores_tell_silver(goal, dataset.dataset, reference)
            board = read_board(evidence, goal, dataset, reference, {} if is_withheld else runs)
            named, unnamed = self._named_and_unnamed(dataset.dataset)
            rows = published_order(board, named, unnamed)
            if is_deciding := not boards:
                gate_every_arm = partial(self._policies, board, rows)
                people = list(read_peoples_grades(evidence, goal, dataset, board))
            slicings, unsliced = self._slicings(dataset, rows) if is_deciding else ([], [])
            settings.append(
                shapes.BoardSetting(
                    dataset=dataset.dataset,
                    reference=reference_view(guard, dataset, reference) if reference else None,
                    n_named=len(named),
                    slicings=slicings,
                    unsliced=unsliced,
                    class_names=self._class_names(dataset, reference) if is_deciding else {},
                    is_withheld=is_withheld,
                )
            )
            boards.append(reordered(board, rows))
        record = shapes.GoalRecord(
            goal=self._name,
            title=guard.prose(goal.title, self._file),
            statement=guard.prose(goal.statement, self._file),
            primary=goal.primary,
            baseline=goal.baseline,
            decide=goal.decide,
            measures=self._measures(boards[0]),
            settings=settings,
            people=[shapes.PublishedGrades(**vars(one)) for one in people],
            n_other_versions=count_other_versions(evidence, goal),
        )
        return ScoredGoal(record, boards, gate_every_arm)

    def _named_and_unnamed(self, dataset: str) -> tuple[list[int], dict[int, list[str]]]:
        if self._guard.scores_tell_text(self._goal, dataset):
            return [], self._guard.unnamed_keys(dataset, every=True)
        return self._guard.named(dataset), self._guard.unnamed_keys(dataset)

    def _class_names(
        self, dataset: Dataset, reference: Reference | None
    ) -> dict[str, Guarded[list[str]]]:
        return {
            key: self._guard.class_names(
                dataset.dataset, partial(read_class_names, self._project, one, dataset, reference)
            )
            for key, one in self._goal.measures.items()
            if one.statistic == "macro_f1"
        }

    def _slicings(self, dataset: Dataset, rows: Codes) -> tuple[list[Slicing], list[Unsliced]]:
        guard, name = self._guard, dataset.dataset
        is_traceable = guard.scores_tell_text(self._goal, name)

        def remedy_for(field: str) -> Remedy:
            if guard.would_show_if_public(name, field):
                return "public_field"
            is_allowable = dataset.fields[field].public and not guard.keeps_back(name)
            return "egress" if is_allowable else "field_set"

        fields = guard.fields(name, rows.tolist())
        return slicings_of(fields, remedy_for, is_traceable=is_traceable)

    def _measures(self, board: Board) -> dict[str, shapes.MeasureView]:
        return {key: self._measure(key, scale) for key, scale in board.scales.items()}

    def _measure(self, key: str, scale: Scale) -> shapes.MeasureView:
        guard, project, goal = self._guard, self._project, self._goal
        measure = goal.measures.get(key)
        config = guard.about_goal(
            self._name, lambda: config_of(project, measure) if measure else {}
        )
        if measure and measure.settings_quote_items and not guard.may_show("raw_inputs"):
            config = Withheld("raw_inputs")
        validations = self._evidence.validations(measure) if isinstance(measure, Judge) else []
        judge = next(
            (
                shapes.JudgeView(
                    v.passed,
                    v.n_labels,
                    v.agreement,
                    v.interval,
                    v.kappa,
                    v.bias,
                    v.n_unjudged,
                    (v.decided.n_agreed, v.decided.n_pairs) if v.decided else None,
                    [shapes.JudgeArmView(**dict(one)) for one in v.arms],
                    v.bias_warning,
                )
                for v in reversed(validations)
            ),
            None,
        )
        ends = None if scale.low is None or scale.high is None else scale.ends
        return shapes.MeasureView(
            measure=key,
            type=measure.type if measure else "usage",
            better=scale.better,
            range=(0.0, 1.0) if scale.kind == "auc" else ends,
            unit=scale.unit,
            pass_fail=scale.pass_fail,
            retired=scale.retired,
            reads_context=isinstance(measure, Judge) and bool(measure.answer_material),
            description=guard.prose(measure.description, self._file) if measure else "",
            label=guard.prose(measure.label, self._file) if measure else "",
            unit_label=guard.prose(measure.unit, self._file) if measure else "",
            config=config,
            validation=judge,
            of=scale.column if scale.draw else None,
            k=scale.draw.k if scale.draw else None,
            grading=self._grading(key, measure) if isinstance(measure, Corrected) else None,
        )

    def _grading(self, key: str, measure: Corrected) -> shapes.GradingView:
        dataset = self._evidence.dataset(self._goal.dataset)
        grading = gradings_of(self._evidence, self._goal, dataset)[key]
        corrected = [one for one in self._goal.measures.values() if isinstance(one, Corrected)]
        questions, labels = self._evidence.questions(dataset.dataset), measure.label_sets
        unused = (n for n in self._evidence.peoples_sets(dataset.dataset) if n not in labels)
        return shapes.GradingView(
            of=measure.of,
            label_sets=list(measure.label_sets),
            absent_sets=grading.absent_sets,
            other_sets=[name for name in unused if questions.may_answer(name, labels)],
            misplaced_sets={n: one.measure for n, one in questions.misplaced(labels).items()},
            overruled_sets=questions.n_overruled(labels),
            one_of_several=key if corrected[1:] else None,
            n_items=dataset.n_items,
            n_drawn=len(grading.drawn),
            n_unused=grading.n_unused,
            seed=grading.seed,
            fault=grading.fault,
            is_grouped=dataset.group_by is not None,
        )

    def _policies(self, board: Board, rows: Codes) -> list[shapes.PolicyRecord]:
        return [self._policy(one, board, rows) for one in policies_of(self._evidence, self._name)]

    def _policy(self, gating: Gating, board: Board, rows: Codes) -> shapes.PolicyRecord:
        keeper = self._gatekeeper(gating, board)
        baseline = gating.policy.baseline or gating.goal.baseline
        if is_on_board(gating.policy, board):
            gates, not_gated = keeper.gate_every_arm(baseline)
        else:
            gates, not_gated = keeper.gate_every_arm(
                baseline, partial(self._gate_beyond, gating, board)
            )
        rules = shapes.PolicyRules(
            gating.policy,
            {rule: np.flatnonzero(kept[rows]).tolist() for rule, kept in keeper.rows.items()},
        )
        fields = [field for rule in gating.policy.rules for field in rule.slice]
        file = self._project.relative(POLICIES.path(self._project, gating.name))
        return shapes.PolicyRecord(
            gating.name,
            self._guard.prose(gating.policy.description, file),
            gates,
            self._guard.about_fields(gating.goal.dataset, fields, rules),
            not_gated,
        )

    def _gate_beyond(self, gating: Gating, board: Board, arm: str) -> shapes.GateView:
        """Gate one of the board's arms against a run that is not on the board."""
        require_current(board, arm, self._name, [], may_be_stale=False)
        baseline = str(gating.baseline_of(arm))
        runs = {
            arm: self._evidence.run_for_goal(arm, gating.goal.dataset),
            baseline: self._evidence.pick(baseline, gating.goal.dataset, self._name),
        }
        pair = read_board(self._evidence, self._goal, *self._settings[0], runs)
        return self._gatekeeper(gating, pair).gate(arm, baseline)

    def _gatekeeper(self, gating: Gating, board: Board) -> Gatekeeper:
        gating.check(board)
        slices = {
            rule.id: self._guard.about_fields(gating.goal.dataset, rule.slice, rule.slice)
            for rule in gating.policy.rules
        }
        measures = self._measures(board)
        return Gatekeeper(gating.name, gating.policy, board, measures, gating.slices(), slices)
