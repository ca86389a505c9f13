"""Turn EVOUNA's NQ.json into a table of answers, and fill in a sheet with its people's verdicts.

python evouna.py answers NQ.json answers.jsonl
python evouna.py grade NQ.json sheet.csv
"""

import csv
import json
import sys
from pathlib import Path
from typing import Any

SYSTEMS = ("fid", "gpt35", "chatgpt", "gpt4", "newbing")


def read_questions(path: Path) -> dict[str, dict[str, Any]]:
    """By item id, the questions that are not marked improper and have all five verdicts."""
    return {
        f"q{number}": row
        for number, row in enumerate(json.loads(path.read_bytes()))
        if not row["improper"] and all(row[f"judge_{system}"] is not None for system in SYSTEMS)
    }


def write_answers(questions: dict[str, dict[str, Any]], path: Path) -> None:
    """The table holds no verdict, so evh learns only those of the items that it draws."""
    rows = (
        {
            "system": system,
            "item": item,
            "input": row["question"],
            "label": row["golden_answer"].split("/"),
            "output": str(row[f"answer_{system}"]),
            "words": len(str(row[f"answer_{system}"]).split()),
        }
        for system in SYSTEMS
        for item, row in questions.items()
    )
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")


def fill_in(questions: dict[str, dict[str, Any]], path: Path) -> None:
    """Where systems gave the same answer, the sheet has it once, and it takes the first verdict."""
    with path.open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        question = questions[row["item"]]
        # A sheet puts an apostrophe before text that a spreadsheet would take for a formula.
        shown = (row["output"], row["output"].removeprefix("'"))
        system = next(one for one in SYSTEMS if str(question[f"answer_{one}"]) in shown)
        row["label"] = "pass" if question[f"judge_{system}"] else "fail"
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    steps = {"answers": write_answers, "grade": fill_in}
    if len(sys.argv) != 4 or sys.argv[1] not in steps:
        sys.exit(__doc__)
    steps[sys.argv[1]](read_questions(Path(sys.argv[2])), Path(sys.argv[3]))
