"""Render a diff as a Markdown comment for a pull request, shortening it until it fits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from evaluation_harness.cli.markdown import code, fenced, sentence, table
from evaluation_harness.cli.terminal import brief, printable
from evaluation_harness.store.run_names import PREVIOUS
from evaluation_harness.text.phrasing import count, grouped, listed, some_of
from evaluation_harness.views.changes import wording
from evaluation_harness.views.changes.shapes import AnswerInRun, ArmDiff, ChangedItem, DiffView
from evaluation_harness.views.privacy.text import Guarded, Shown, Withheld, shown_or

# GitHub takes 65,536 characters. This leaves room for a marker and a gate's result.
COMMENT_BYTES = 60_000
_LONGEST_LINE = 1000
_NO_TEXT = (
    "Some items are given by id alone. A comment holds their text only where "
    "`egress` lists `raw_inputs` or `raw_outputs`."
)


@dataclass(frozen=True)
class _Room:
    """The limits on how much of each part of the comment is shown."""

    arms_in_full: int
    rows: int
    items: int
    diff_lines: int
    characters: int = 160


_MOST_IN_FULL = 20
_ENOUGH_IN_FULL = 5


def _rooms(n_arms: int) -> Iterator[_Room]:
    """Yield the limits to try, from the loosest to the tightest. The table's rows are cut last."""
    most, rows = min(n_arms, _MOST_IN_FULL), max(n_arms, _MOST_IN_FULL)
    for detail in ((200, 400, 160), (10, 120, 160), (5, 40, 100)):
        for in_full in range(most, min(most, _ENOUGH_IN_FULL) - 1, -1):
            yield _Room(in_full, rows, *detail)
    for in_full in range(most, 0, -1):
        yield _Room(in_full, rows, 3, 8, 60)
    for fewer in (200, 100, 40, 10):
        yield _Room(1, fewer, 3, 8, 60)
    yield from (_Room(0, 5, 0, 0), _Room(0, 1, 0, 0))


def diff_markdown(view: DiffView, max_bytes: int = COMMENT_BYTES) -> str:
    """Return the fullest comment that is under `max_bytes` long."""
    for room in _rooms(len(view.arms)):
        text = printable("\n".join(_Comment(view, room).lines()))
        if len(text.encode()) < max_bytes:
            return text
    return f"### {_summary(view)}\n\nThe rest does not fit here. Run `evh diff` to see it."


def _summary(view: DiffView) -> str:
    states = [wording.figures(view, one, view.primary)[-1] for one in view.arms]
    states += ["not compared"] * len(view.not_compared)
    by_state = grouped(("", state) for state in states)
    said = (
        f"{count(len(own), 'arm')} {_STATES.get(state, state)}" for state, own in by_state.items()
    )
    return listed(said) or "no run has changed"


_STATES = {
    "no clear change": "with no clear change",
    "no interval": "with no interval",
    "left the goal": "gone",
}


class _Comment:
    def __init__(self, view: DiffView, room: _Room) -> None:
        self._view, self._room = view, room
        self._edits_shown: dict[tuple[str, ...], str] = {}
        self._has_withheld_items = False

    def lines(self) -> Iterator[str]:
        view, room = self._view, self._room
        yield f"### {code(view.goal)} against {wording.against_what(view, code)}: {_summary(view)}"
        yield from ("", f"**{wording.recommendation(view, code)}**", "")
        yield from self._warnings()
        if view.arms:
            rows = [self._row(one) for one in view.arms[: room.rows]]
            columns = [
                "Arm",
                "Before",
                "After",
                f"Change in {code(view.primary)}",
                "Shows",
                "Broken",
                "Fixed",
            ]
            yield from (*table(columns, rows), "")
        if n_more := len(view.arms[room.rows :]):
            yield from (f"{count(n_more, 'more arm')} changed, and did not fit in this table.", "")
        compared = [one for one in view.arms if one.before and one.after]
        for one in compared[: room.arms_in_full]:
            yield from self._arm(one)
        if n_more := len(compared[room.arms_in_full :]):
            yield from (f"The items and edits of {count(n_more, 'more arm')} did not fit here.", "")
        if self._has_withheld_items:
            yield from (_NO_TEXT, "")
        if view.unchanged:
            state = "No previous run" if view.against == PREVIOUS else "The same run"
            yield from (f"{state}: {self._some(view.unchanged)}.", "")
        basis = f"{wording.basis(view, code)} " * bool(view.arms)
        yield f"{basis}To see it all, run {code(wording.command(view)[1:-1], in_table=False)}."

    def _warnings(self) -> Iterator[str]:
        view = self._view
        said = [
            f"**Not compared:** {self._some(arms)}. {sentence(why)}"
            for why, arms in grouped(view.not_compared.items()).items()
        ]
        cautions = (one.text for one in view.cautions if one.kind != "absent_arm")
        said += map(sentence, [*cautions, *view.notes])
        most = max(self._room.rows, 2)
        more = [f"{count(len(said) - most, 'more warning')} did not fit."] * (len(said) > most)
        if said:
            yield from ("> [!WARNING]", *(f"> - {one}" for one in [*said[:most], *more]), "")

    def _row(self, diff: ArmDiff) -> list[str]:
        *figures, direction = wording.figures(self._view, diff, self._view.primary)
        others = [n for n in wording.also_moved(self._view, diff) if diff.directions[n] == "worse"]
        shows = f"**{direction}**" if direction == "worse" else direction
        shows += f"; **worse** in {listed(map(code, others))}" * bool(others)
        return [code(diff.arm), *figures, shows, *wording.counts(diff)]

    def _arm(self, diff: ArmDiff) -> Iterator[str]:
        view = self._view
        yield from (f"#### {code(diff.arm)}", "")
        for note in diff.notes:
            yield from (sentence(note), "")
        if diff.n_broken:
            yield from (f"**{diff.n_broken:,} broken**", "")
            yield from self._items(diff.n_broken, diff.broken.value, diff.broken_items)
        yield from self._edits(diff)
        if diff.n_fixed:
            items = self._items(diff.n_fixed, diff.fixed.value, diff.fixed_items)
            yield from _folded(f"{diff.n_fixed:,} fixed", items)
        if others := [name for name in diff.metrics if name != view.primary]:
            rows = [
                [code(view.measures[n].heading), *wording.figures(view, diff, n)] for n in others
            ]
            columns = ["Measure", "Before", "After", "Change", "Shows"]
            yield from _folded("Other measures", iter([*table(columns, rows), ""]))

    def _edits(self, diff: ArmDiff) -> Iterator[str]:
        if isinstance(diff.changes, Withheld):
            kinds = listed(one if " " in one else code(one) for one in diff.changed.value)
            yield (
                f"Changed: {kinds}. "
                "The edits are withheld: they show where `egress` lists `system_config`, "
                "and no hidden dataset is involved."
            )
            yield ""
            return
        changes, most = diff.changes.value, self._room.diff_lines
        for change in changes[:most]:
            first = (
                self._edits_shown.setdefault(tuple(change.lines), diff.arm)
                if change.lines
                else diff.arm
            )
            same = f", as in {code(first)}" * (first != diff.arm)
            yield from (f"Changed: {code(change.summary, in_table=False)}{same}", "")
            if change.lines and first == diff.arm:
                lines = [_cut(line) for line in change.lines[:most]]
                yield from (*fenced(lines, "diff"), "")
                if n_more := len(change.lines[most:]):
                    yield from (f"{count(n_more, 'more line')} did not fit.", "")
        if n_more := len(changes[most:]):
            yield from (f"{count(n_more, 'more change')} did not fit.", "")

    def _items(self, n: int, ids: Sequence[str], items: Sequence[ChangedItem]) -> Iterator[str]:
        shown = [one for one in items[: self._room.items] if self._tells_more_than_its_id(one)]
        self._has_withheld_items |= len(shown) < len(items[: self._room.items])
        columns = {
            "Item": [self._cell(one.item) for one in shown],
            "Input": [self._cell(one.input) for one in shown],
            "Expected": [self._cell(one.label) for one in shown],
            "Before": [self._answer(one.before) for one in shown],
            "After": [self._answer(one.after) for one in shown],
            "Why": [self._cell(one.after.reason) for one in shown],
        }
        columns = {title: cells for title, cells in columns.items() if any(cells)}
        if shown:
            yield from (*table(list(columns), zip(*columns.values(), strict=True)), "")
        named = {shown_or(one.item, "") for one in shown}
        if rest := [one for one in ids if one not in named]:
            yield from (
                f"{'And' if shown else 'They are'} {self._some(rest, self._room.items)}.",
                "",
            )
        if n_hidden := n - len(ids):
            yield from (wording.unnamed(n_hidden), "")

    def _tells_more_than_its_id(self, item: ChangedItem) -> bool:
        answers = (item.before, item.after)
        texts: list[Guarded[Any]] = [
            item.input,
            item.after.reason,
            *(one.output for one in answers),
        ]
        return any(shown_or(text, None) is not None for text in texts) or any(
            one.error or wording.score(self._view, one) for one in answers
        )

    def _answer(self, answer: AnswerInRun) -> str:
        text = f"*failed:* {code(answer.error)}" if answer.error else self._cell(answer.output)
        return wording.score(self._view, answer) + text

    def _cell(self, guarded: Guarded[Any]) -> str:
        if isinstance(guarded, Withheld):
            return f"*withheld ({guarded.category})*"
        if guarded == Shown(None):
            return ""
        text = brief(guarded, self._room.characters)
        return code(text) if text else "*empty*"

    def _some(self, names: Sequence[str], most: int = 8) -> str:
        return some_of(list(map(code, names)), min(max(most, 1), 20, self._room.rows))


def _folded(summary: str, lines: Iterator[str]) -> list[str]:
    return [f"<details><summary>{summary}</summary>", "", *lines, "</details>", ""]


def _cut(line: str) -> str:
    extra = len(line) - _LONGEST_LINE
    return f"{line[:_LONGEST_LINE]}… [{extra:,} more characters]" if extra > 0 else line
