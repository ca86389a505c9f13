"""Print the benchmarks of speed, growth, size and racing. Exits 1 if a target is missed."""

import argparse
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

BENCHMARKS = {
    "speed": ("run", "http", "catalog", "capture", "start", "scaling"),
    "growth": ("versions", "arms", "runs", "year"),
    "budgets": ("sizes", "lists"),
    "racing": ("race",),
}
"""The functions of each module, whose results make one table."""
NAMES = [name for names in BENCHMARKS.values() for name in names]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=NAMES, help="repeats")
    parser.add_argument("--rounds", type=int, default=3)
    options, n_missed = parser.parse_args(), 0
    for module_name, names in BENCHMARKS.items():
        if not (chosen := [name for name in names if name in (options.only or NAMES)]):
            continue
        # Imported late, since the peak memory reported for a child is at least its parent's.
        module = import_module(module_name)
        print(f"\n{module.HEADER}")
        for name in chosen:
            with TemporaryDirectory() as folder:
                for result in getattr(module, name)(Path(folder, name), options.rounds):
                    print(result.row(), flush=True)
                    n_missed += not result.is_met
    return 1 if n_missed else 0


if __name__ == "__main__":
    sys.exit(main())
