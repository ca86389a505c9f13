"""Compare five classifiers on Banking77, and build the catalog."""

import argparse
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

AUTHORED = Path(__file__).parent / "project"
FILES = ("train.csv", "test.csv")


def evh(project: Path, command: str) -> None:
    print(f"$ evh {command}", flush=True)
    arguments = [sys.executable, "-m", "evaluation_harness", *shlex.split(command)]
    if code := subprocess.run(arguments, cwd=project, check=False).returncode:
        sys.exit(code)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with train.csv and test.csv")
    parser.add_argument("--out", type=Path, default=Path("build/banking77"), help="the project")
    options = parser.parse_args()
    project = options.out
    for name in FILES:
        if not (options.data / name).is_file():
            parser.error(f"{options.data} has no {name}")
    if find_spec("sklearn") is None:
        parser.error("this needs scikit-learn: pip install scikit-learn")
    if not (project / "data" / "goals" / "routing.yaml").exists():
        if project.exists() and any(project.iterdir()):
            parser.error(f"{project} holds other files: name a new folder with --out")
        project.mkdir(parents=True, exist_ok=True)
        evh(project, "init --empty")
        shutil.copytree(AUTHORED, project, dirs_exist_ok=True)
    # Inside the project, a change to the training data makes the arms' outputs stale.
    for name in FILES:
        shutil.copyfile(options.data / name, project / name)
    evh(
        project,
        "dataset-create --dataset-id b77 --table test.csv --input text --label category "
        "--tag source=banking77",
    )
    evh(project, "run --goal routing")
    evh(project, "catalog")


if __name__ == "__main__":
    main()
