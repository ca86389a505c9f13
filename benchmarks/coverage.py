"""Audit every interval method: how often is a bound on the wrong side of the truth?

Prints a Markdown table, and exits 1 if a method errs more often than it claims to.
docs/reference/statistics.md explains the table.
"""

import argparse
import sys
from itertools import chain

import coverage_classes
import coverage_corrected
import coverage_exact
import coverage_goal
import coverage_race
import coverage_simulated
from coverage_findings import HEADER


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small samples and few trials")
    quick = parser.parse_args(arguments).quick
    findings = chain(
        coverage_exact.findings(quick),
        coverage_simulated.findings(trials=100 if quick else 2000),
        coverage_classes.findings(trials=100 if quick else 2000),
        coverage_goal.findings(trials=20 if quick else 1000),
        coverage_race.findings(trials=10 if quick else 2000),
        coverage_corrected.findings(trials=100 if quick else 2000),
    )
    print(HEADER)
    failures = 0
    for finding in findings:
        print(finding.row(), flush=True)
        failures += finding.failed
    print(f"\n{coverage_exact.stopping_time()}\n\nRows that fail: {failures}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
