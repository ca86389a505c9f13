"""`evh verify`: recompute a built site's figures from its published scores, and compare them."""

from __future__ import annotations

import math
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import from_json

from evaluation_harness.decisions.metrics import Figure
from evaluation_harness.decisions.recommendation import RULE_VERSION
from evaluation_harness.errors import EvhError
from evaluation_harness.export import first_rule, second_rule, site_files
from evaluation_harness.export.verify_history import StatedDetail, StatedHistory, recomputed_history
from evaluation_harness.store import site_folder
from evaluation_harness.store.hashing import digest_bytes
from evaluation_harness.store.project import Project
from evaluation_harness.store.stored import read_stored
from evaluation_harness.views.goals.gate import is_on_board, with_gates_recomputed
from evaluation_harness.views.goals.goal import GoalView
from evaluation_harness.views.goals.scored import ScoredGoal
from evaluation_harness.views.history.run_figures import figures_by_run
from evaluation_harness.views.privacy.text import NOT_IN_COPY, Withheld
from evaluation_harness.views.serial import to_json
from evaluation_harness.views.sources.history_files import read_tallies
from evaluation_harness.views.sources.packing import read_goal

_REBUILD = "Do not trust this site. Build it again with `evh catalog`."
_MARKS = (site_files.FIGURE_ATTRIBUTE, site_files.RUN_FIGURE_ATTRIBUTE)
_DETAIL = TypeAdapter(StatedDetail)
# Confusions are counted from labels and outputs, and do not follow from scores.
_FROM_TEXT = ("confusions", "withheld")
_MOST_NAMED = 3
# Another machine's last digits may differ.
_TOLERANCE = 1e-7
RunFigures = dict[str, dict[str, Figure]]
"""One goal's figures, by run and measure."""


@dataclass
class Verification:
    """The result of verifying a site: the faults found, and what was and was not checked."""

    site: Project
    """The site's folder. It is wrapped as a `Project` so that no path can lead out of it."""
    findings: list[EvhError] = field(default_factory=list)
    n_files: int = 0
    n_goals: int = 0
    n_figures: int = 0
    n_history_runs: int = 0
    n_stops: int = 0
    """How many stops of races were tested again, whether or not they still hold."""
    stated_policies: list[str] = field(default_factory=list)
    """The policies on a private field, whose gates cannot be recomputed from what is published."""
    policies_on_other_runs: list[str] = field(default_factory=list)
    """The policies whose baseline, such as `@main`, is a run that the goal does not publish."""
    stated_history: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """By goal and run: the measures left unchecked, since their scores are too many to publish."""
    rule_version: int = RULE_VERSION
    changed_by_todays_rule: list[str] = field(default_factory=list)
    """On a site of an earlier rule: the goals whose answer a new build would change."""

    @property
    def is_of_first_rule(self) -> bool:
        return self.rule_version == 1

    def read(self, name: str) -> bytes:
        path = self.site.inside(self.site.root / name)
        if not path.is_file():
            raise EvhError("this file is missing", _REBUILD, file=name)
        return path.read_bytes()

    def read_api(self, name: str) -> bytes:
        return self.read(f"{site_folder.API}/{name}")

    def fault(self, file: str, problem: str) -> None:
        self.findings.append(EvhError(problem, _REBUILD, file=file))

    @contextmanager
    def checking(self, file: str) -> Iterator[None]:
        """Record an error in the block as a finding about this file, and carry on."""
        try:
            yield
        except EvhError as error:
            self.findings.append(error)
        except (ValueError, LookupError, TypeError) as error:
            self.fault(file, f"this does not fit the rest of the site ({type(error).__name__})")


def verify_site(folder: Path) -> Verification:
    """Check every file's hash and every figure of the site in this folder."""
    if not (folder / site_folder.MANIFEST).is_file():
        problem = f"this folder is not a built catalog: it has no {site_folder.MANIFEST}"
        raise EvhError(problem, "Name the folder that `evh catalog` wrote.")
    check = Verification(Project(folder.resolve()))
    manifest = read_stored(
        check.site, check.site.root / site_folder.MANIFEST, site_files.SiteManifest
    )
    if manifest.rule_version > RULE_VERSION:
        problem = f"this site was decided by version {manifest.rule_version} of the goal rule"
        raise EvhError(f"{problem}, which this evh does not know", "Upgrade evh.")
    check.rule_version, views = manifest.rule_version, []
    texts: dict[str, dict[str, str] | None] = dict.fromkeys(manifest.goals)
    texts_of = first_rule.first_texts if check.is_of_first_rule else site_files.figure_texts
    figures: dict[str, RunFigures] = {}
    in_api = {path.removeprefix(f"{site_folder.API}/") for path in manifest.files}
    for name in manifest.goals:
        with check.checking(site_files.goal_json(name)):
            scored = read_goal(check.read_api, name)
            views.append(view := _check_goal(check, scored))
            with check.checking(site_files.history_json(name)):
                figures[name] = runs = _check_history(check, scored, view, in_api)
                texts[name] = texts_of(view) | site_files.run_figure_texts(view, runs)
    with check.checking(site_files.GOAL_LIST):
        if len(views) == len(manifest.goals):
            _compare(check, site_files.GOAL_LIST, to_json(list(map(site_files.goal_brief, views))))
    for name, sha256 in manifest.files.items():
        with check.checking(name):
            data, check.n_files = check.read(name), check.n_files + 1
            if name.endswith(".html") and any(mark.encode() in data for mark in _MARKS):
                _check_page(check, name, data.decode(), texts)
            if name.startswith(site_files.RUNS_FOLDER) and len(figures) == len(manifest.goals):
                _check_run(check, name, data, figures)
            if digest_bytes(data) != sha256:
                check.fault(name, "this file has changed since the site was built")
    return check


def _check_goal(check: Verification, scored: ScoredGoal) -> GoalView:
    name, view = scored.record.goal, with_gates_recomputed(scored).view
    if check.is_of_first_rule:
        todays, view = _verdict(view), first_rule.first_view(scored)
        check.changed_by_todays_rule += [name] * (todays != _verdict(view))
    elif check.rule_version == 2:
        view = second_rule.second_view(view, from_json(check.read(site_files.goal_json(name))))
    policies = scored.policies
    for one in policies:
        if isinstance(one.rules, Withheld):
            check.stated_policies.append(one.policy)
        elif one.gates and not is_on_board(one.rules.value.policy, scored.boards[0]):
            check.policies_on_other_runs.append(one.policy)
    _compare(check, site_files.goal_json(name), to_json(view), as_stated=_FROM_TEXT)
    check.n_goals += 1
    check.n_stops += sum(arm.stopped_after is not None for arm in view.arms)
    return view


def _check_history(
    check: Verification, scored: ScoredGoal, view: GoalView, in_api: Container[str]
) -> RunFigures:
    """Check a goal's history, and return each run's figures.

    A site that was built by an earlier release, or from such a release's copy, has no history.
    """
    file = site_files.history_json(view.goal)
    figures = {run: own.figures for run, own in figures_by_run(view, NOT_IN_COPY).items()}
    if file.removeprefix(f"{site_folder.API}/") not in in_api:
        return figures
    stated = TypeAdapter(StatedHistory).validate_json(check.read(file))
    tallies = read_tallies(check.read_api, in_api, view.goal)
    ours, as_stated = recomputed_history(stated, scored, view, tallies)
    _report(check, file, to_json(stated), to_json(ours))
    check.n_history_runs += len(ours.runs)
    check.stated_history |= {view.goal: as_stated} if as_stated else {}
    return figures | {run.run: run.figures for run in ours.runs}


def _check_run(
    check: Verification, file: str, data: bytes, figures: Mapping[str, RunFigures]
) -> None:
    stated = _DETAIL.validate_json(data)
    ours = [replace(one, figures=figures[one.goal][stated.run]) for one in stated.goals]
    _report(check, file, to_json(stated), to_json(replace(stated, goals=ours)))


def _verdict(view: GoalView) -> tuple[str, str] | None:
    found = view.recommendation
    return (found.arm, found.evidence) if found else None


def _compare(
    check: Verification, file: str, recomputed: Any, as_stated: Iterable[str] = ()
) -> None:
    stated = from_json(check.read(file))
    for key in (key for key in as_stated if key in stated):
        recomputed[key] = stated[key]
    if check.is_of_first_rule:
        recomputed = first_rule.as_first_stated(recomputed, stated)
    elif check.rule_version == 2:
        recomputed = second_rule.with_stated_words(recomputed, stated)
    _report(check, file, stated, recomputed)


def _report(check: Verification, file: str, stated: Any, recomputed: Any) -> None:
    differences = list(_differences(stated, recomputed, ""))
    for path, ours in differences[:_MOST_NAMED]:
        said = f", which give {ours:.6g}" if isinstance(ours, float) else ""
        check.fault(file, f"`{path}` does not follow from the published scores{said}")


def _differences(stated: Any, ours: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(ours, dict) and isinstance(stated, dict):
        # A key that only a later release gives is nothing that the site claims.
        for key in stated:
            yield from _differences(stated[key], ours.get(key), f"{path}.{key}".lstrip("."))
    elif isinstance(ours, list) and isinstance(stated, list) and len(ours) == len(stated):
        for index, pair in enumerate(zip(stated, ours, strict=True)):
            yield from _differences(*pair, f"{path}[{index}]")
    elif isinstance(ours, float) and isinstance(stated, int | float):
        if not math.isclose(stated, ours, rel_tol=_TOLERANCE, abs_tol=1e-12):
            yield path, ours
    elif stated != ours:
        yield path, ours


def _check_page(
    check: Verification, file: str, page: str, texts: Mapping[str, Mapping[str, str] | None]
) -> None:
    """Check each marked figure on a page against its recomputed text.

    A goal whose texts are None could not be recomputed. That is already a finding, so it is
    skipped.
    """
    parser = _Figures()
    parser.feed(page)
    check.n_figures += len(parser.found)
    for goal, key, text in parser.found:
        known = texts.get(goal, {})
        ours = text if known is None else known.get(key, "no such figure")
        if "".join(text.split()) != "".join(ours.split()):
            check.fault(file, f"the page shows {text.strip()!r}, and the scores give {ours!r}")


class _Figures(HTMLParser):
    """Collects each marked figure's goal, key and text from a page.

    A `data-goal` attribute applies to the figures after it.
    """

    def __init__(self) -> None:
        super().__init__()
        self.found: list[tuple[str, str, str]] = []
        self._goal = ""
        self._depth = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        self._goal = given.get("data-goal") or self._goal
        if arm := given.get("data-recommendation"):
            self.found.append((self._goal, "arm", arm))
        if self._depth:
            # A long name holds <wbr>, which has no end tag.
            self._depth += tag != "wbr"
        elif key := next(filter(None, map(given.get, _MARKS)), None):
            self.found.append((self._goal, key, ""))
            self._depth = 1

    def handle_endtag(self, tag: str) -> None:
        self._depth = max(self._depth - 1, 0)

    def handle_data(self, data: str) -> None:
        if self._depth:
            goal, key, text = self.found[-1]
            self.found[-1] = (goal, key, text + data)
