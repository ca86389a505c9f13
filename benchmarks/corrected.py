"""The corrected measure beside ppi_py, on the same resamples of EVOUNA. Exits 1 on a missed target.

Each resample draws as many questions as there are, with replacement, and people grade the first
few. The truth is the people's figure on the whole data.
docs/reference/benchmarks.md explains the table.
"""

import argparse
import runpy
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import peer

from evaluation_harness.scoring.case import Case
from evaluation_harness.stats.corrected import CorrectedMean
from evaluation_harness.stats.gaffke import BoundedMean
from evaluation_harness.stats.law import Floats, interval
from evaluation_harness.store.measure_types import read_measure

EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "examples/evouna/evouna.py"))
MOST_MISSES, WIDEST = 0.025, 1.03
MOST_WIDTH = {("fid, by `contains`", 300): 0.8}
HEADER = (
    "| Figure | Grades | Width | Widest | Misses | Misses of the grades alone "
    "| ppi_py's width | ppi_py's misses | Targets |\n|---|--:|--:|--:|--:|--:|--:|--:|---|"
)
_PEER = """
import sys
import numpy as np
from ppi_py import ppi_mean_ci

given, n = np.load("given.npz"), int(sys.argv[1])
grades, cheap = given["grades"], given["cheap"]
found = [
    ppi_mean_ci(grades[rows[:n]], cheap[rows[:n]], cheap[rows[n:]], alpha=0.05)
    for rows in given["resamples"]
]
np.save("intervals.npy", np.reshape(found, (-1, 2)))
"""


@dataclass(frozen=True)
class Figure:
    name: str
    grades: Floats
    cheap: Floats
    low: float = 0.0


def figures(data: Path) -> Iterator[Figure]:
    questions, systems = list(EXAMPLE["read_questions"](data).values()), EXAMPLE["SYSTEMS"]

    def scores(system: str, **settings: object) -> Floats:
        measure = read_measure(settings)
        cases = (
            Case(output=str(q[f"answer_{system}"]), expected=tuple(q["golden_answer"].split("/")))
            for q in questions
        )
        return np.array([measure.score(case) for case in cases], dtype=float)

    grades = {s: np.array([q[f"judge_{s}"] for q in questions], dtype=float) for s in systems}
    contains = {s: scores(s, type="contains", normalize=True) for s in systems}
    for system in systems:
        yield Figure(f"{system}, by `contains`", grades[system], contains[system])
    yield Figure("fid, by `token_f1`", grades["fid"], scores("fid", type="token_f1"))
    yield Figure("newbing, by `token_f1`", grades["newbing"], scores("newbing", type="token_f1"))
    difference = (one["chatgpt"] - one["fid"] for one in (grades, contains))
    yield Figure("chatgpt minus fid, by `contains`", *difference, low=-1.0)
    rng = np.random.default_rng(0)
    yield Figure(
        "fid, by a synthetic coin", grades["fid"], rng.integers(2, size=len(questions)) * 1.0
    )
    passes = rng.permutation(len(questions)) < 0.95 * len(questions)
    lenient = passes | (rng.random(len(questions)) < 0.5)
    yield Figure("A synthetic 95% system, by a lenient judge", passes * 1.0, lenient * 1.0)


def ours(figure: Figure, resamples: Floats, n: int) -> tuple[Floats, Floats]:
    """The corrected intervals, and those from the grades alone."""
    corrected, alone = [], []
    for rows in resamples:
        grades, cheap, ends = figure.grades[rows[:n]], figure.cheap[rows], (figure.low, 1.0)
        corrected.append(interval(CorrectedMean(grades, grades, cheap[:n], cheap[n:], *ends), 0.95))
        alone.append(interval(BoundedMean(grades, grades, *ends), 0.95))
    return np.array(corrected), np.array(alone)


def theirs(python: Path, figure: Figure, resamples: Floats, n: int) -> Floats:
    with TemporaryDirectory() as folder:
        given = {"grades": figure.grades, "cheap": figure.cheap, "resamples": resamples}
        np.savez(Path(folder, "given.npz"), **given)
        subprocess.run([python, "-W", "ignore", "-c", _PEER, str(n)], cwd=folder, check=True)
        return np.load(Path(folder, "intervals.npy"))


def widths_and_misses(found: Floats, alone: Floats, truth: float) -> tuple[Floats, list[float]]:
    """Each width against that of the grades alone, and how often each bound passed the truth."""
    misses = [np.mean(found[:, 0] > truth), np.mean(found[:, 1] < truth)]
    return np.ptp(found, axis=1) / np.ptp(alone, axis=1), misses


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="EVOUNA's NQ.json")
    parser.add_argument("--resamples", type=int, default=4000)
    options, n_missed = parser.parse_args(), 0
    python = peer("ppi-python==0.2.3") / "python"
    print(HEADER)
    for figure in figures(options.data):
        size, truth = len(figure.grades), float(figure.grades.mean())
        resamples = np.random.default_rng(1).integers(
            size, size=(options.resamples, size), dtype="i2"
        )
        for n in (100, 300):
            corrected, alone = ours(figure, resamples, n)
            widths, misses = widths_and_misses(corrected, alone, truth)
            peers = widths_and_misses(theirs(python, figure, resamples, n), alone, truth)
            is_narrow = widths.mean() <= MOST_WIDTH.get((figure.name, n), WIDEST)
            is_met = is_narrow and widths.max() <= WIDEST and max(misses) <= MOST_MISSES
            n_missed += not is_met
            rates = (misses, widths_and_misses(alone, alone, truth)[1], peers[1])
            shares = [" / ".join(f"{share:.2%}" for share in own) for own in rates]
            print(
                f"| {figure.name} | {n} | {widths.mean():.2f} | {widths.max():.3f} | {shares[0]} "
                f"| {shares[1]} | {np.nanmean(peers[0]):.2f} | {shares[2]} "
                f"| {'met' if is_met else 'MISSED'} |",
                flush=True,
            )
    return 1 if n_missed else 0


if __name__ == "__main__":
    sys.exit(main())
