"""Build the item explorer's pages, and the configuration that its scripts read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from evaluation_harness.export.site_files import page_name
from evaluation_harness.text.phrasing import evh_command
from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.goals.shapes import MeasureView
from evaluation_harness.views.items.answers import ArmAnswers
from evaluation_harness.views.items.board_items import BoardItems
from evaluation_harness.views.items.wording import GAP_WORDS
from evaluation_harness.views.privacy.columns import Items
from evaluation_harness.views.privacy.text import Shown, Withheld, shown_or
from evaluation_harness.views.shapes import DatasetView

from .. import answer_tables
from ..answer_tables import ArmTables
from ..bulk import PAGE_ROWS_LIVE, pages
from ..earlier_tables import earlier_tables
from ..files import Files, Page
from ..item_tables import ItemTables, item_tables
from ..mistake_table import mistake_table
from ..places import ExplorerPlace
from ..site import Site
from .explorer_rows import ExplorerRow, explorer_rows
from .goal import foremost
from .withholding import Withholding, withholding_of

_PAGE_SIZES = (PAGE_ROWS_LIVE, 25, 10, 5)


@dataclass(frozen=True)
class ExplorerPage(Page):
    template = "explorer.html"
    place: ExplorerPlace
    others: list[ExplorerPlace]
    """This board, the goal's other boards, and other goals' boards on this dataset."""
    goal: GoalView | None
    dataset: DatasetView
    config: dict[str, object]
    withheld: Withholding
    rows: list[ExplorerRow]
    span: range
    number: int
    n_pages: int
    n_paged: int


def dataset_explorer_files(site: Site, place: ExplorerPlace, tables: ItemTables) -> Files:
    """Yield the explorer of a dataset's items, without answers.

    It has no static rows, because the dataset's own pages list the items for readers without
    scripts.
    """
    items, dataset = site.items[place.dataset], site.datasets[place.dataset]
    config = _item_config(place, items, tables, [])
    withheld = _withheld(items, [])
    yield ExplorerPage(
        place.path(), place, [], None, dataset, config, withheld, [], range(0), 1, 1, 0
    )


def explorer_files(
    site: Site, place: ExplorerPlace, goal: GoalView, board: BoardItems, tables: ItemTables
) -> Files:
    """Yield the tables and pages of the explorer for one of a goal's boards.

    `tables` are the dataset's item tables. A board with other labels, or without item names, gets
    its own.
    """
    if place.silver or not place.names_items:
        tables = yield from item_tables(board.items, site.longest_text)
    standings = goal.beside[place.board - 1].arms if place.board else goal.arms
    ranked = [one.arm for one in standings if one.arm in board.arms]
    leading = [*ranked[:1], goal.baseline, *ranked] if place.board else foremost(goal)
    first = [arm for arm in dict.fromkeys(leading) if arm in board.arms][: answer_tables.FIRST_ARMS]
    earlier = None if place.board else site.earlier(goal.goal)
    scored = answer_tables.item_measures(board, earlier.board.arms.values() if earlier else ())
    measures = {name: goal.measures[name] for name in scored}
    primary = next(iter(measures), "")
    previews, arms = {}, {}
    for name in ranked:
        own = answer_tables.previews_of(board.arms[name])
        arms[name] = yield from answer_tables.arm_tables(board, board.arms[name], own, [*measures])
        if name in first:
            previews[name] = own

    notes = (pair for arm in board.arms.values() for pair in arm.notes.items())
    extracting = {name for name, own in notes if isinstance(own.extracted, Shown)}
    config = _item_config(place, board.items, tables, [arms[name] for name in first])
    config |= _arm_config(board, arms) | {
        "answers": (yield from answer_tables.answers_table(board, site.longest_text)).name,
        "scores": (yield from answer_tables.scores_table(board, site.longest_text)).name,
        "baseline": goal.baseline,
        "first": first,
        "primary": primary,
        "ranks": [name for name, one in goal.measures.items() if one.type == "roc_auc"],
        "measures": [
            {"measure": name, "passFail": one.pass_fail, "better": one.better, "unit": one.unit}
            | {"range": one.range}
            | ({"of": one.of} if one.of else {})
            | ({"extracts": True} if name in extracting else {})
            | _list_settings(one)
            for name, one in measures.items()
        ],
    }
    if not place.board and (mistakes := (yield from mistake_table(goal, board))):
        config["mistakes"] = mistakes
    if earlier:
        config["earlier"] = {
            "table": (yield from earlier_tables(site, goal.goal, board, [*measures])),
            "nRuns": len(earlier.board.arms),
            "nLeftOut": sum(earlier.n_left_out.values()),
            "isLacking": earlier.is_lacking,
            "rescore": evh_command("rescore", "--goal", goal.goal, "--all-runs").strip("`"),
        }
    shown = [(board.arms[name], previews[name]) for name in first]
    opening = measures.get(primary)
    source = measures[opening.of] if opening and opening.of else None
    rows = explorer_rows(board.board.n_items, tables, shown, opening, source)
    spans = pages(row.texts() for row in rows)
    others = [
        one for one in site.explorers if one.goal == place.goal or _shows_same_items(one, place)
    ]
    withheld = _withheld(board.items, list(board.arms.values()))
    for number, span in enumerate(spans, 1):
        yield ExplorerPage(
            place.path(number),
            place,
            others,
            goal,
            site.datasets[place.dataset],
            config,
            withheld,
            rows[span.start : span.stop],
            span,
            number,
            len(spans),
            spans[-1].stop,
        )


def _shows_same_items(one: ExplorerPlace, place: ExplorerPlace) -> bool:
    return bool(one.goal and one.dataset == place.dataset and not one.silver)


def _list_settings(measure: MeasureView) -> dict[str, object]:
    """Return the settings with which the item view shows a label as the measure's list."""
    config = shown_or(measure.config, {})
    label = {"expectedPath": config.get("expected_path")}
    if measure.type == "tool_calls":
        # With `forbidden` alone, the label may be an answer and no list of calls.
        is_compared = "match" in config or "forbidden" not in config
        return {"calls": label | {"ignore": config.get("ignore", [])}} if is_compared else {}
    return {"ranking": label} if measure.ranks_ids else {}


def _item_config(
    place: ExplorerPlace, items: Items, tables: ItemTables, first: Sequence[ArmTables]
) -> dict[str, object]:
    """Return the scripts' configuration for the items, which is all that is needed without arms."""
    at_hand = [tables.previews, *(table for one in first for table in (one.previews, one.figures))]
    fewest = min(table.first_rows for table in at_hand)
    if place.goal is None:
        name, command = f"dataset-{place.dataset}", ["dataset-items", "--dataset-id", place.dataset]
    else:
        name = f"{place.goal}-on-{place.title}" if place.board else place.goal
        command = ["inspect", "--goal", place.goal]
        command += ["--dataset-id", place.dataset] * bool(place.board)
        command += ["--reference-id", place.silver] if place.silver else []
    return {
        "goal": place.goal,
        "dataset": place.dataset,
        "command": evh_command(*command).strip("`"),
        "download": f"{page_name(name)}-items.csv",
        "nItems": items.n_items,
        "nNamed": len(items.ids.value),
        # A first page that needs no shard keeps the first view small.
        "pageRows": next((n for n in _PAGE_SIZES if fewest >= min(n, items.n_items)), 1),
        "items": tables.whole,
        "previews": tables.previews.name,
        "ids": tables.ids,
        "fieldValues": tables.fields,
        "fields": tables.field_names,
        "hasInputs": "input" in tables.preview_columns,
        "hasLabels": "label" in tables.preview_columns,
        "arms": [],
        "first": [],
        "leftOut": [],
        "measures": [],
        "primary": "",
        "earlier": None,
    }


def _arm_config(board: BoardItems, arms: dict[str, ArmTables]) -> dict[str, object]:
    return {
        "arms": [
            {
                "arm": name,
                "run": board.arms[name].run,
                "replicates": board.arms[name].replicates,
                "previews": own.previews.name,
                "figures": own.figures.name,
                "otherFigures": own.other_figures.name,
            }
            for name, own in arms.items()
        ],
        "leftOut": list(board.left_out.items()),
        "withholds": any(_keeps_text_back(arm) for arm in board.arms.values()),
        "hasNotes": any(arm.notes for arm in board.arms.values()),
        "previewedReplicates": answer_tables.PREVIEWED_REPLICATES,
        "flags": answer_tables.FLAGS,
        "gaps": GAP_WORDS,
    }


def _keeps_text_back(arm: ArmAnswers) -> bool:
    """Whether the arm has text that the site does not show."""
    outputs = arm.outputs
    parts: list[object] = [outputs.outputs, outputs.transcripts]
    parts += [outputs.errors] * bool(outputs.failures)
    parts += [notes.rationales for notes in arm.notes.values()]
    return any(isinstance(part, Withheld) for part in parts)


def _withheld(items: Items, arms: Sequence[ArmAnswers]) -> Withholding:
    parts = [part for arm in arms for part in (arm.outputs.outputs, arm.outputs.transcripts)]
    return withholding_of(items, parts)
