"""Benchmarks of a project as it ages: each sets a long history beside a short one."""

from collections.abc import Iterator
from pathlib import Path

import aged_projects
import projects
from harness import Ratio, Work, evh, in_process, side_by_side
from speed import HEADER as HEADER

N_DAYS = 26
"""A year with new data every fortnight. Ten times this is a year with some every working day."""


def versions(folder: Path, rounds: int) -> Iterator[Ratio]:
    """Time `catalog` on a chain of versions, and on unrelated datasets of the same sizes."""
    shapes = {
        "150 versions of 200 items, each replacing one": {"n": 150, "n_items": 200},
        "300 versions, each adding 5 items": {"n": 300, "n_items": 5, "growth": 5},
    }
    for title, shape in shapes.items():
        homes = [folder / f"{title} {kind}" for kind in ("chained", "unrelated")]
        works = {
            str(home): evh(
                aged_projects.datasets(home, chained=home is homes[0], **shape),
                "catalog",
                reset=["site"],
            )
            for home in homes
        }
        costs = side_by_side(works, rounds).values()
        chain_mb, unrelated_mb = (_megabytes(home / "site") for home in homes)
        api_mb = _megabytes(homes[0] / "site/api/items")
        work = f"`catalog`: {title} ({chain_mb:.0f} MB, {api_mb:.0f} of them in `api/items`)"
        yield Ratio(work, f"unrelated datasets ({unrelated_mb:.0f} MB)", *costs, 2)


def arms(folder: Path, rounds: int) -> Iterator[Ratio]:
    homes = [projects.results(folder / str(n), 200, n, continuous=True) for n in (200, 20)]
    for home in homes:
        in_process(home, "import-run results.csv --dataset-id d")
    for line in ("goals", "goals --json"):
        costs = side_by_side({str(home): evh(home, line, expect="arm-") for home in homes}, rounds)
        yield Ratio(f"`{line}`: 200 arms × 200 continuous scores", "20 arms", *costs.values(), 4)


def runs(folder: Path, rounds: int) -> Iterator[Ratio]:
    homes = [aged_projects.runs(folder / str(n), n) for n in (2000, 10)]
    for line, said in [("run --goal g", "arm-4 on d: nothing to run"), ("goals", "Recommendation")]:
        costs = side_by_side({str(home): evh(home, line, expect=said) for home in homes}, rounds)
        yield Ratio(f"`{line.split()[0]}`: 2,000 stored runs", "10 runs", *costs.values(), 1.5)


def year(folder: Path, rounds: int) -> Iterator[Ratio]:
    """Time each command after a year of daily use, and after a year with a tenth as much.

    The latest dataset is ten times as large, and so is the number of everything else. `catalog`
    and `validate` go through every version's items, of which there are a hundred times as many.
    """
    homes = {n: aged_projects.days(folder / str(n), n) for n in (10 * N_DAYS, N_DAYS)}
    against = f"{N_DAYS} days"
    for line in ("run --goal g", "goals", "datasets", "runs", "validate", "catalog"):
        works = {str(n): evh(home, line, reset=["site"]) for n, home in homes.items()}
        title = f"`{line.split()[0]}` after {10 * N_DAYS} days"
        yield Ratio(title, against, *side_by_side(works, rounds).values(), 12)
    # A day's work changes the project, so each round is the next day's.
    days = [
        side_by_side({str(n): _days_work(home, n + more) for n, home in homes.items()}, 1)
        for more in range(rounds)
    ]
    middle = sorted(days, key=lambda costs: costs[str(10 * N_DAYS)].seconds)[rounds // 2]
    yield Ratio(f"One more day's work after {10 * N_DAYS} days", against, *middle.values(), 12)


def _days_work(home: Path, day: int) -> Work:
    return evh(home, *aged_projects.a_days_work(home, day), expect="Recommendation")


def _megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
