"""The authored files of a small project, and the edits that can be made to them.

Each arm adds up numbers from many kinds of source, and the sum picks its skill. So every edit to
one of those sources changes the arm's answers, and an edit that evh misses leaves a wrong verdict.
"""

import re
from dataclasses import dataclass

ITEMS = [str(number) for number in range(20)]
AUTHORED_ARMS = ["coded", "prompted", "scripted"]
IMPORTED_ARM = "vendor"
ARMS = [*AUTHORED_ARMS, IMPORTED_ARM]
POLICIES = ["floor", "no-worse"]

FILES = {
    "helpers/skills.py": '''\
        import os
        import subprocess


        def answer_with(total, item):
            """By turns: always yes, yes to half, never yes, and yes but for some crashes."""
            if item == "10" and "MID_RUN" in os.environ:
                subprocess.run("sh", input=os.environ["MID_RUN"], text=True)
            if total % 4 == 3 and int(item) % 3 == 0:
                raise ValueError("no answer")
            return ["yes", "yes" if int(item) % 2 else "no", "no", "yes"][total % 4]
        ''',
    "helpers/shared.py": "NUMBER = 0\n",
    "helpers/late.py": "NUMBER = 0\n",
    "systems/coded.py": """\
        import os

        from helpers import shared, skills

        NUMBER = 1


        def answer(item, number):
            from helpers import late

            setting = int(os.environ["SETTING"])
            return skills.answer_with(NUMBER + shared.NUMBER + late.NUMBER + number + setting, item)
        """,
    "data/arms/coded.yaml": """\
        description: First
        system:
          callable: systems/coded.py:answer
          env: [SETTING]
        params:
          number: 0
        replicates: 1
        concurrency: 1
        """,
    ".env": "SETTING=0\n",
    "systems/prompted.py": """\
        from pathlib import Path

        from helpers import skills

        HERE = Path(__file__).parent


        def answer(item):
            total = sum(int(prompt.read_text()) for prompt in HERE.glob("prompt_*.txt"))
            total += Path("override.txt").exists()
            return skills.answer_with(total, item)
        """,
    "systems/prompt_v1.txt": "0\n",
    "data/arms/prompted.yaml": """\
        system:
          callable: systems/prompted.py:answer
        concurrency: 1
        """,
    # A child process reads these prompts, so only `files` can tell evh of them.
    "systems/scripted.py": """\
        import subprocess

        from helpers import shared, skills

        NUMBERS = subprocess.check_output(["sh", "tool.sh"]).split()


        def answer(item):
            return skills.answer_with(shared.NUMBER + sum(map(int, NUMBERS)), item)
        """,
    "tool.sh": """\
        cat listed/*.txt folder/*/*.txt # Comments keep a CR out of the commands.
        echo 2
        """,
    "listed/first.txt": "0\n",
    "folder/inner/first.txt": "0\n",
    "data/arms/scripted.yaml": """\
        system:
          callable: systems/scripted.py:answer
          files: [listed/*.txt, folder/]
        concurrency: 1
        """,
    "scorers.py": """\
        from pathlib import Path

        from helpers import grading

        NUMBER = 0


        def agrees(case, number=0):
            total = NUMBER + grading.NUMBER + int(Path("grading.txt").read_text()) + number
            return (case.output in case.expected) != total % 2
        """,
    "helpers/grading.py": "NUMBER = 0\n",
    "grading.txt": "0\n",
    # The tie-break leaves out latency, which differs from one run to the next.
    "data/goals/g.yaml": """\
        title: First
        dataset: d
        baseline: coded
        measures:
          ok: {type: python, function: "scorers.py:agrees"}
          harm: {type: regex, pattern: "no", better: lower}
        decide:
          primary: ok
          margin: 0.25
          limits: {harm: baseline}
          tie_break: [cost_usd]
        """,
    "data/policies/floor.yaml": """\
        goal: g
        early_stopping: true
        rules: [{id: floor, metric: ok, min: 0.55}]
        """,
    "data/policies/no-worse.yaml": """\
        goal: g
        rules: [{id: no-worse, metric: ok, kind: non_inferiority, margin: 0.25}]
        """,
    "notes.md": "First\n",
}


@dataclass(frozen=True)
class ChangeLine:
    """Rewrites what follows `start` on a line of the file."""

    path: str
    start: str
    values: tuple = (0, 1, 2, 3)

    def applied_to(self, content, choice):
        line = re.search(rf"(?m)^ *{re.escape(self.start)}([^\r\n]*)", content.decode())
        place = list(map(str, self.values)).index(line[1])
        others = self.values[place + 1 :] + self.values[:place]
        value = others[choice % len(others)]
        return f"{line.string[: line.start(1)]}{value}{line.string[line.end(1) :]}".encode()


@dataclass(frozen=True)
class AddOrRemove:
    path: str

    def applied_to(self, content, choice):
        return b"%d\n" % (choice + 1) if content is None else None


@dataclass(frozen=True)
class AddComment:
    path: str

    def applied_to(self, content, choice):
        return content + b"# A comment.\n"


PRIMARY_MEASURES = (
    '{type: python, function: "scorers.py:agrees"}',
    '{type: python, function: "scorers.py:agrees", params: {number: 1}}',
    "{type: exact_match, on_execution_error: fail}",
    '{type: contains, value: "no"}',
)
HARM_MEASURES = tuple(
    f'{{type: regex, pattern: "{word}", better: lower}}' for word in ("no", "yes")
)

# Each of these changes a verdict of the project as `FILES` has it.
DECISIVE_EDITS = {
    "an arm's code": ChangeLine("systems/coded.py", "NUMBER = "),
    "a helper of two arms": ChangeLine("helpers/shared.py", "NUMBER = "),
    "a helper imported late": ChangeLine("helpers/late.py", "NUMBER = "),
    "a param": ChangeLine("data/arms/coded.yaml", "number: "),
    "a declared variable": ChangeLine(".env", "SETTING="),
    "an opened prompt": ChangeLine("systems/prompt_v1.txt", ""),
    "a prompt found by glob": AddOrRemove("systems/prompt_v2.txt"),
    "a file found by exists": AddOrRemove("override.txt"),
    "a child's script": ChangeLine("tool.sh", "echo "),
    "a listed prompt": ChangeLine("listed/first.txt", ""),
    "one more listed prompt": AddOrRemove("listed/second.txt"),
    "a prompt in a listed folder": ChangeLine("folder/inner/first.txt", ""),
    "one more prompt in a listed folder": AddOrRemove("folder/inner/second.txt"),
    "a measure's code": ChangeLine("scorers.py", "NUMBER = "),
    "a measure's helper": ChangeLine("helpers/grading.py", "NUMBER = "),
    "a file that a measure reads": ChangeLine("grading.txt", ""),
    "the primary measure": ChangeLine("data/goals/g.yaml", "ok: ", PRIMARY_MEASURES),
    "the limited measure": ChangeLine("data/goals/g.yaml", "harm: ", HARM_MEASURES),
}

# These may call for a new run, or change a verdict in some later state.
OTHER_EDITS = {
    "replicates": ChangeLine("data/arms/coded.yaml", "replicates: ", (1, 2)),
    "the margin": ChangeLine("data/goals/g.yaml", "margin: ", (0.25, 0)),
    "the limits": ChangeLine("data/goals/g.yaml", "limits: ", ("{harm: baseline}", "{}")),
    "the baseline": ChangeLine("data/goals/g.yaml", "baseline: ", tuple(ARMS)),
    **{f"a comment in {arm}": AddComment(f"systems/{arm}.py") for arm in AUTHORED_ARMS},
}

# These must change no verdict, and call for no run.
HARMLESS_EDITS = {
    "the notes": ChangeLine("notes.md", "", ("First", "Second")),
    "an arm's description": ChangeLine(
        "data/arms/coded.yaml", "description: ", ("First", "Second")
    ),
    "the goal's title": ChangeLine("data/goals/g.yaml", "title: ", ("First", "Second")),
    "an unused file": AddOrRemove("unused.txt"),
}

EDITS = DECISIVE_EDITS | OTHER_EDITS
