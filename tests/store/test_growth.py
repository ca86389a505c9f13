"""A long history must not make a command read the same stored files again and again."""

import subprocess
import sys
from collections import Counter

from support.data_project import DataProject

COUNTING = """
import atexit, sys
opened = []
sys.addaudithook(lambda event, args: event == "open" and opened.append(str(args[0])))
atexit.register(lambda: print(*opened, sep="\\n", file=sys.stderr))
from evaluation_harness.cli.main import main
main(sys.argv[1:])
"""


def most_reads(project, *words, ending):
    """How often the command opens the one of these files that it opens most."""
    command = [sys.executable, "-c", COUNTING, *words]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True, check=True)
    return max(Counter(path for path in done.stderr.split("\n") if path.endswith(ending)).values())


def test_reading_a_chain_of_versions_opens_each_header_a_few_times(tmp_path):
    project = DataProject.create_in(tmp_path, egress=["raw_inputs"])
    for n in range(20):
        rows = [{"id": f"i{n}", "text": f"text {n}", "label": "a"}]
        project.create(f"v{n}", rows, f"--from v{n - 1}" if n else "")
    for command in ("catalog", "validate"):
        headers = ("/v0.json", "/set.json", "/reference.json")
        assert most_reads(project, command, ending=headers) <= 4


def test_a_run_with_nothing_to_do_lists_the_runs_a_few_times(tmp_path):
    project = DataProject.create_in(tmp_path)
    project.echo_items(5)
    for name in "abcdef":
        project.arm(name, "def answer(text): return text")
    project.evh("run --goal g")
    assert most_reads(project, "run", "--goal", "g", ending="/run.json") <= 4
    assert most_reads(project, "goals", ending="/run.json") <= 2
