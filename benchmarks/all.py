"""Run the speed benchmarks and print a Markdown table. Exits 1 if a target is missed."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import speed

BENCHMARKS = {
    one.__name__: one
    for one in (speed.run, speed.http, speed.catalog, speed.capture, speed.start, speed.scaling)
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=BENCHMARKS, help="repeats")
    parser.add_argument("--rounds", type=int, default=3)
    options, n_missed = parser.parse_args(), 0
    print("| Work | Against | Times | Ratio | Peak memory | Target | |")
    print("|---|---|--:|--:|--:|--:|---|")
    for name in options.only or BENCHMARKS:
        with TemporaryDirectory() as folder:
            for ratio in BENCHMARKS[name](Path(folder, name), options.rounds):
                print(ratio.row(), flush=True)
                n_missed += not ratio.is_met
    return 1 if n_missed else 0


if __name__ == "__main__":
    sys.exit(main())
