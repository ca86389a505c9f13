"""Run the `evh` command line as `python -m evaluation_harness`."""

from evaluation_harness.cli.main import main

main(prog_name="evh")
