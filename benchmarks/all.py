"""Print the benchmarks of speed, growth, size and racing. Exits 1 if a target is missed."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import budgets
import growth
import racing
import speed

SPEEDS = (speed.run, speed.http, speed.catalog, speed.capture, speed.start, speed.scaling)
GROWTH = (growth.versions, growth.arms, growth.runs, growth.year)
TABLES = {
    speed.HEADER: (*SPEEDS, *GROWTH),
    budgets.HEADER: (budgets.sizes, budgets.lists),
    racing.HEADER: (racing.race,),
}
NAMES = [one.__name__ for benchmarks in TABLES.values() for one in benchmarks]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=NAMES, help="repeats")
    parser.add_argument("--rounds", type=int, default=3)
    options, n_missed = parser.parse_args(), 0
    for header, benchmarks in TABLES.items():
        chosen = [one for one in benchmarks if one.__name__ in (options.only or NAMES)]
        if chosen:
            print(f"\n{header}")
        for benchmark in chosen:
            with TemporaryDirectory() as folder:
                for result in benchmark(Path(folder, benchmark.__name__), options.rounds):
                    print(result.row(), flush=True)
                    n_missed += not result.is_met
    return 1 if n_missed else 0


if __name__ == "__main__":
    sys.exit(main())
