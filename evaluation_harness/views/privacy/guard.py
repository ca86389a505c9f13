"""The guard, through which every view gets stored text, already filtered for its audience.

Text is public only if the project's `egress` setting lists its category and it belongs to no hidden
item. `hiding` works out which items are hidden, and `wall` finds them quoted in other text.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import TypeVar

from pydantic import JsonValue

from evaluation_harness.errors import EvhError
from evaluation_harness.labels.agreement_figures import AgreementFigures, dataset_agreements
from evaluation_harness.labels.cells import as_one_list
from evaluation_harness.store import content
from evaluation_harness.store.arm_globs import names_arm
from evaluation_harness.store.config_changes import changes_between, kept_text, note_on
from evaluation_harness.store.datasets import Dataset, list_datasets, read_dataset
from evaluation_harness.store.goals import GOALS, Goal
from evaluation_harness.store.labels import LabelSet, Reference, find_gold, read_reference
from evaluation_harness.store.measures import Scored
from evaluation_harness.store.project import Project
from evaluation_harness.store.rows import LabelRow, OutputRow
from evaluation_harness.store.runs import Run
from evaluation_harness.store.scores import Scores
from evaluation_harness.store.settings import TRANSCRIPT_NEEDS, Category, read_settings
from evaluation_harness.store.snapshots import snapshot
from evaluation_harness.store.transcripts import Transcript
from evaluation_harness.views.privacy.answer_parts import AnswerParts
from evaluation_harness.views.privacy.columns import Changes, Items, Notes, Outputs
from evaluation_harness.views.privacy.config_diff import ConfigDiff
from evaluation_harness.views.privacy.hiding import Hiding
from evaluation_harness.views.privacy.quoting import QUOTED_WORDS
from evaluation_harness.views.privacy.reasons import ReasonRules
from evaluation_harness.views.privacy.stored_text import StoredText
from evaluation_harness.views.privacy.text import Guarded, Prose, Shown, Withheld
from evaluation_harness.views.privacy.traces import Traces
from evaluation_harness.views.privacy.transcripts import TranscriptRules
from evaluation_harness.views.privacy.wall import Wall

T = TypeVar("T")


class Guard:
    """Filters a project's text: the owner sees everything, and the public only what is allowed."""

    def __init__(self, project: Project, *, public: bool) -> None:
        project = snapshot(project)
        self.project, self.public = project, public
        self.settings = read_settings(project)
        # Read now and whole: a dataset that cannot be read might have been hiding something.
        self.datasets = {dataset.dataset: dataset for dataset in list_datasets(project)}
        self._stored = StoredText(project, self.dataset)
        self._entries, self._inputs = self._stored.entries, self._stored.inputs
        self.hiding = Hiding(project, self.datasets, self._stored.reader)
        self.hidden_items = self.hiding.hidden_items
        self._has_wall = public and self.hiding.hides_anything
        self._goal = cache(partial(GOALS.read, project))
        self.named = cache(self._named)
        self._has_unnamed_scores = cache(self._shows_scores_unnamed)
        self._may_tell_of_arm = cache(lambda name: not public or bool(self.about_arm(name, dict)))
        self._reasons = ReasonRules(self, self._cells)
        self._prose: dict[tuple[str, str], None] = {}
        for name in self.datasets if public else ():
            self._entries(name)

    def may_show(self, category: Category, *datasets: str) -> bool:
        """Whether text of this category that concerns these datasets may be shown."""
        is_listed = category in self.settings.egress
        return not self.public or (is_listed and not any(map(self.hiding.hides_dataset, datasets)))

    def shows_items_and_outputs(self, dataset: str) -> bool:
        return self.may_show("raw_inputs", dataset) and self.may_show("raw_outputs", dataset)

    def text(self, category: Category, read: Callable[[], T], *datasets: str) -> Guarded[T]:
        """Guard text that concerns these datasets as a whole.

        Such text could be about any of their items, so it is withheld if one is hidden.
        """
        if not self.may_show(category, *datasets) or self.keeps_back(*datasets):
            return Withheld(category)
        value = read()
        is_quoting = self._has_wall and self._wall.stops_settings(value)
        return Withheld(category) if is_quoting else Shown(value)

    def keeps_back(self, *datasets: str) -> bool:
        """Whether these datasets hold an item that this audience may not see."""
        return self.public and any(map(self.hiding.holds_hidden, datasets))

    def keeps_back_in_lineage(self, name: str) -> bool:
        """Whether the dataset or an ancestor holds an item that this audience may not see."""
        return self._has_wall and self.keeps_back(*self.hiding.lineage_of(name))

    def knows_dataset_of(self, run: Run) -> bool:
        """Whether the run's dataset still exists, with the same items.

        A run whose dataset is gone or has changed counts as hidden.
        """
        dataset = self.datasets.get(run.dataset)
        return dataset is not None and dataset.sha256 == run.dataset_sha256

    def about_capture(self, capture: str, value: T) -> Guarded[T]:
        """Guard a capture's settings, which the public does not see if the capture is hidden."""
        if self.public and capture in self.hidden_captures:
            return Withheld("system_config")
        return self.text("system_config", lambda: value)

    def about_arm(self, name: str, read: Callable[[], T]) -> Guarded[T]:
        """Guard an arm's settings.

        Its prompts and params are written with a dataset in mind and may quote it, so they are
        withheld if a dataset of the arm's runs or goals holds a hidden item.
        """
        runs = self._stored.runs_by_arm.get(name, [])
        datasets = {run.dataset for run in runs}
        for goal in map(self._goal, GOALS.names(self.project)):
            written = (*(goal.arms or ()), goal.baseline or "")
            is_in = goal.arms is None or any(names_arm(one, name) for one in written)
            datasets.update(goal.datasets if is_in else ())
        was_on_hidden = name in self.hiding.traces.arms
        if self.public and (was_on_hidden or not all(map(self.knows_dataset_of, runs))):
            return Withheld("system_config")
        return self.text("system_config", read, *datasets)

    def run_config(self, run: Run) -> Guarded[dict[str, JsonValue] | None]:
        """Return the settings and prompts that made a run, if the run kept them."""
        config = content.read_system_config(self.project, run)
        return self._about_runs([run], kept_text(config)) if config else Shown(None)

    def config_diff(self, before: Run, after: Run) -> ConfigDiff:
        """Return the differences between two runs' settings and prompts.

        The lines of a diff are shown only if both runs' whole settings may be shown.
        """
        runs, read = (before, after), partial(content.read_system_config, self.project)
        configs = (read(before), read(after))
        changes, outlines = changes_between(runs, configs)
        note, names = note_on(runs, configs, len(changes)), [one.name for one in changes]
        allowed = self._about_runs(runs, [*map(kept_text, configs), names])
        if changes and isinstance(allowed, Withheld):
            return ConfigDiff(Shown(outlines), allowed, note)
        return ConfigDiff(Shown(names), Shown(changes), note)

    def _about_runs(self, runs: Sequence[Run], value: T) -> Guarded[T]:
        if self.public and not all(map(self.knows_dataset_of, runs)):
            return Withheld("system_config")
        if not all(self._may_tell_of_arm(run.arm) for run in runs):
            return Withheld("system_config")
        return self.text("system_config", lambda: value, *(run.dataset for run in runs))

    def about_goal(self, name: str, read: Callable[[], T]) -> Guarded[T]:
        """Guard the settings of a goal's measures, which may quote the goal's datasets."""
        if self.public and name in self.hiding.traces.goals:
            return Withheld("system_config")
        return self.text("system_config", read, *self._goal(name).datasets)

    def scores_tell_text(self, goal: Goal, dataset: str) -> bool:
        """Whether a goal's per-item scores would reveal labels or outputs that are withheld.

        The rows behind ROC-AUC and macro-F1 hold each item's class, and the rank or the class of
        its output.
        """
        is_open = self.shows_items_and_outputs(dataset)
        statistics = {one.statistic for one in goal.measures.values()}
        return not is_open and bool(statistics & {"auc", "macro_f1"})

    def class_names(self, dataset: str, read: Callable[[], list[str]]) -> Guarded[list[str]]:
        """Guard the names of a dataset's classes.

        The names are labels. Beside the numbers that stand for them, they reveal outputs too.
        """
        names = self.text("raw_inputs", read, dataset)
        return Withheld("raw_outputs") if names and not self.may_show("raw_outputs") else names

    def scores_tell_silver(self, goal: Goal, dataset: str, reference: Reference | None) -> bool:
        """Whether a goal's per-item scores would reveal silver labels to the public.

        With macro-F1, a class's number beside an output that names the class gives away every
        item's silver label. The rows of ROC-AUC say whether each item is positive, so they give the
        labels away too once the rows are named.
        """
        if not (self.public and reference and reference.tier == "silver"):
            return False
        kinds = {one.statistic for one in goal.measures.values()}
        return "macro_f1" in kinds or ("auc" in kinds and self.shows_items_and_outputs(dataset))

    def would_show_if_public(self, name: str, field: str) -> bool:
        """Whether a field's values would be shown if the field were marked public.

        A text or URL field counts as input, and may quote a hidden item.
        """
        if self.dataset(name).fields[field].type not in ("text", "url"):
            return True
        return self.may_show("raw_inputs", name) and not self.keeps_back(name)

    def about_fields(self, dataset: str, fields: Iterable[str], value: T) -> Guarded[T]:
        """Guard a value that reveals these fields, such as their values or a count by value."""
        return next(
            (why for field in fields if (why := self._against_field(dataset, field)) is not None),
            Shown(value),
        )

    def prose(self, text: str, file: str) -> Prose:
        """Return an author's prose, or raise an error if it would publish a hidden item's words.

        Authors paste examples into what they write, so prose is checked against the `Wall`.
        """
        self._prose[file, text] = None
        if self._has_wall and self._wall.quotation_in(text):
            quoted = [n for n in self.hiding.datasets if self._wall_around(n).quotation_in(text)]
            named = quoted or ([] if self.hiding.traces else self.hiding.datasets)
            holder = f"`{named[0]}`" if named else "a dataset or a run that was removed"
            raise EvhError(
                f"this quotes a hidden item of {holder}: "
                f"the whole of it, or {QUOTED_WORDS} words or more",
                "Reword it: `evh catalog --private` names the words. Nothing was published.",
                file=file,
            )
        return text

    def quotations(self) -> list[tuple[str, str]]:
        """Return, for the owner, the hidden words quoted by the prose read so far, with files."""
        prose = self._prose if self.hiding.hides_anything and not self.public else {}
        return [(file, words) for file, text in prose if (words := self._wall.quotation_in(text))]

    def dataset(self, name: str) -> Dataset:
        return self.datasets.get(name) or read_dataset(self.project, name)

    @cached_property
    def hidden_captures(self) -> set[str]:
        return self.hiding.hidden_captures()

    def unnamed_keys(self, name: str, *, every: bool = False) -> dict[int, list[str]]:
        """Return each unnamed item's sort key, which is its public fields, by position.

        With `every`, all items are treated as unnamed.
        """
        named, entries = set(() if every else self.named(name)), self._entries(name)
        public = [f for f in self.dataset(name).fields if self._against_field(name, f) is None]
        return {
            at: [repr(entry["fields"].get(field)) for field in public]
            for at, entry in enumerate(entries)
            if at not in named
        }

    def fields(self, name: str, rows: Sequence[int]) -> dict[str, Guarded[list[JsonValue]]]:
        """Return each of a dataset's fields as a guarded column of the values in these rows."""
        entries = self._entries(name)
        return {
            field: why
            if (why := self._against_field(name, field)) is not None
            else Shown(self._cleared([entries[at]["fields"].get(field) for at in rows]))
            for field in self.dataset(name).fields
        }

    def items(self, name: str, silver: str | None = None) -> Items:
        """Return a dataset's items with gold labels, or with the named silver reference's."""
        if silver and self.public:
            return self.items(name).without_silver_labels()
        dataset, named = self.dataset(name), self.named(name)
        entries, keys = self._entries(name), self.unnamed_keys(name)
        project = self.project
        reference = (
            read_reference(project, dataset, silver) if silver else find_gold(project, dataset)
        )
        rows = self._label_rows(name, reference) if reference else []
        by_item = {row["item"]: row for row in rows}
        labelled = [by_item.get(entries[at]["item"]) for at in named]
        labels = self._cells("raw_inputs", lambda: [r and r["labels"] for r in labelled], name)
        are_outputs = reference and any(made.arm for made in reference.sets)
        if are_outputs and not self.may_show("raw_outputs", name):
            labels = Withheld("raw_outputs")
        is_here = content.is_materialized(self.project, dataset)
        return Items(
            dataset=name,
            n_items=dataset.n_items,
            materialized=is_here,
            ids=Shown([entries[at]["item"] for at in named]),
            inputs=self._of_items(
                "raw_inputs", lambda: [self._inputs(name)[at] for at in named], name
            ),
            labels=labels,
            notes=self._cells("label_notes", lambda: [r and r.get("note") for r in labelled], name),
            urls=self._of_items(
                "raw_inputs",
                lambda: [entries[at].get("origin", {}).get("url") for at in named],
                name,
            ),
            fields=self.fields(name, [*named, *sorted(keys, key=keys.__getitem__)]),
        )

    def outputs(self, run: Run) -> Outputs:
        """Return a run's answers for the named items, with each category of text guarded."""
        name, rows = run.dataset, self._named_rows(run)
        parts = AnswerParts(rows)
        return Outputs(
            run=run.run,
            replicates=run.replicates,
            failures=parts.failures(),
            outputs=self._cells("raw_outputs", partial(parts.column, "output"), name),
            artifacts=self._cells("artifacts", partial(parts.by_place, "artifacts"), name),
            errors=self._cells("error_detail", parts.error_details, name),
            transcripts=self._transcripts(run, parts.by_place("transcript")),
            usage={} if self._has_unnamed_scores(name) else parts.usage(),
        )

    def notes(
        self, run: Run, scores: Scores, measure: Scored, reference: Reference | None
    ) -> Notes:
        """Return the reasons and errors behind the named items' scores."""
        entries = self._entries(run.dataset)
        rows = {entries[at]["item"]: row for row, at in enumerate(self._named_in(run))}
        notes = {
            rows[note["item"]] * run.replicates + note["replicate"]: note
            for note in content.read_score_notes(self.project, run, scores)
            if note["item"] in rows
        }
        return self._reasons.guarded(notes, measure, run, reference)

    def against_reasons(self, measure: Scored, run: Run) -> Withheld | None:
        """Return why a measure's reasons for a run's scores are withheld, or None if shown."""
        return self._reasons.against(measure, run)

    def imported_notes(self, run: Run) -> dict[str, Notes]:
        """Return an imported run's notes by score column, for the columns that have reasons."""
        reasons: dict[str, dict[int, str]] = {}
        may_have_some = run.imported and run.format >= 3
        for at, row in enumerate(self._named_rows(run) if may_have_some else []):
            for column, reason in row.get("reasons", {}).items():
                reasons.setdefault(column, {})[at] = reason
        return {
            column: Notes(
                rationales=self._cells("judge_rationales", own.copy, run.dataset),
                errors=self._cells("error_detail", dict, run.dataset),
            )
            for column, own in reasons.items()
        }

    def n_labelled(self, name: str, header: LabelSet | Reference) -> int:
        """Count the dataset's items that a label set or a reference labels."""
        return len(self._stored.labelled_in(header) & self._stored.item_keys(name))

    def agreements(self, name: str) -> list[AgreementFigures]:
        return dataset_agreements(self.project, self.dataset(name), self._entries(name))

    def changes(self, name: str, parent: str) -> Changes:
        """Count the items that a dataset added, removed and changed, relative to its parent."""
        now, then = ({e["item"]: e["sha256"] for e in self._entries(one)} for one in (name, parent))
        changed = sum(then.get(item, sha256) != sha256 for item, sha256 in now.items())
        return Changes(len(now.keys() - then), len(then.keys() - now), changed)

    def _shows_scores_unnamed(self, dataset: str) -> bool:
        """Whether a goal publishes this dataset's rows unnamed.

        If one does, usage is not shown per item, because a latency would identify its row.
        """
        goals = self._goals_on(dataset)
        return self.public and any(self.scores_tell_text(goal, dataset) for goal in goals)

    def _goals_on(self, dataset: str) -> Iterator[Goal]:
        for name in GOALS.names(self.project):
            with suppress(EvhError):  # A goal that cannot be read publishes no row.
                if dataset in (goal := self._goal(name)).datasets:
                    yield goal

    def _label_rows(self, name: str, reference: Reference) -> list[LabelRow]:
        """Read a reference's rows, with each item's labels as one list if a measure reads so."""
        measures = (one for goal in self._goals_on(name) for one in goal.measures.values())
        as_lists = any(isinstance(one, Scored) and one.reads_lists for one in measures)
        entries = self._entries(name)
        rows = content.read_label_rows(self.project, reference, entries, with_empty_lists=as_lists)
        return list(map(as_one_list, rows)) if as_lists else rows

    def _transcripts(
        self, run: Run, stored: dict[int, Transcript]
    ) -> Guarded[dict[int, Transcript]]:
        for category in TRANSCRIPT_NEEDS if stored else ():
            if not self.may_show(category, run.dataset):
                return Withheld(category)
        if not (self.public and stored):
            return Shown(stored)
        rules = TranscriptRules(
            shows_settings=self._shows_settings_in(run),
            shows_span_names=self.may_show("span_names", run.dataset),
            wall=self._wall if self._has_wall else None,
        )
        named, shown = self._named_in(run), {}
        inputs = self._inputs(run.dataset) if run.is_chat else None
        for at, transcript in stored.items():
            asked = inputs[named[at // run.replicates]] if inputs else None
            shown[at] = rules.published(transcript, "" if inputs and asked is None else asked)
        return Shown(shown)

    def _shows_settings_in(self, run: Run) -> bool:
        """Whether the messages in a run's transcripts that count as settings may be shown.

        A chat arm's messages are its settings, so they are shown only where those would be.
        """
        if not run.is_chat:
            return bool(self.text("system_config", dict, run.dataset))
        with suppress(EvhError):  # A goal that cannot be read may put the arm on hidden items.
            return bool(self.about_arm(run.arm, dict))
        return False

    def _of_items(self, category: Category, read: Callable[[], T], name: str) -> Guarded[T]:
        """Guard the text of a dataset's named items. Text that is withheld is not even read."""
        return Shown(read()) if self.may_show(category, name) else Withheld(category)

    def _cells(self, category: Category, read: Callable[[], T], name: str) -> Guarded[T]:
        """Guard text written about named items, and remove any hidden item that it repeats.

        A retriever's output, for example, may repeat a hidden item.
        """
        return self._of_items(category, lambda: self._cleared(read()), name)

    def _cleared(self, value: T) -> T:
        cleared: T = self._wall.cleared(value) if self._has_wall else value
        return cleared

    def _named(self, name: str) -> list[int]:
        """Return the positions of the named items: those that this audience may identify."""
        rows = range(self.dataset(name).n_items)
        hidden = self.hidden_items(name) if self.public else [False] * len(rows)
        return [at for at in rows if not hidden[at]]

    def _named_rows(self, run: Run) -> list[OutputRow]:
        named = self._named_in(run)
        rows = content.read_outputs(self.project, run) if named else []
        if rows and len(named) < run.n_items:
            return [rows[at * run.replicates + r] for at in named for r in range(run.replicates)]
        return rows

    def _named_in(self, run: Run) -> list[int]:
        return self.named(run.dataset) if self.knows_dataset_of(run) else []

    def _against_field(self, name: str, field: str) -> Withheld | None:
        """Return why a field is withheld, or None if it may be shown."""
        if not self.public:
            return None
        spec = self.dataset(name).fields.get(field)
        if spec is None or not spec.public:
            return Withheld("private_field")
        return None if self.would_show_if_public(name, field) else Withheld("raw_inputs")

    @cached_property
    def _wall(self) -> Wall:
        return self._wall_around(*self.hiding.datasets, traces=self.hiding.traces)

    def _wall_around(self, *datasets: str, traces: Traces | None = None) -> Wall:
        publishes = "raw_inputs" in self.settings.egress
        return self._stored.wall_around(datasets, self.hiding, traces, publishes_inputs=publishes)
