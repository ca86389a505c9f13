"""Installs the project into this environment with each dependency at its declared minimum.

`make test-minimum` runs it. The minimums come from pyproject.toml, extras included.
"""

import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

REPOSITORY = Path(__file__).resolve().parents[1]
TOOL_EXTRAS = ("test", "dev")


def read_project():
    return tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]


def declared_minimums(project):
    """The lowest allowed version of each package that users may install with this Python."""
    lines = list(project["dependencies"])
    for extra, more in project["optional-dependencies"].items():
        if extra not in TOOL_EXTRAS:
            lines += more
    minimums = {}
    for requirement in map(Requirement, lines):
        floors = [part.version for part in requirement.specifier if part.operator == ">="]
        if not floors:
            raise SystemExit(f"pyproject.toml: give `{requirement}` a minimum, with >=")
        if requirement.marker is None or requirement.marker.evaluate():
            minimums[requirement.name] = Version(floors[0])
    return minimums


def pinned_test_tools(project):
    """The test tools at their usual versions, so that only the dependencies differ."""
    tools = project["optional-dependencies"]["test"]
    names = {canonicalize_name(Requirement(tool).name) for tool in tools}
    pins = (REPOSITORY / "constraints.txt").read_text().splitlines()
    return [pin for pin in pins if canonicalize_name(pin.partition("==")[0]) in names]


def not_at_minimum(minimums):
    return [
        f"{name} {metadata.version(name)} is installed, not its minimum {minimum}"
        for name, minimum in minimums.items()
        if Version(metadata.version(name)) != minimum
    ]


def main():
    project = read_project()
    minimums = declared_minimums(project)
    pins = [f"{name}=={minimum}" for name, minimum in minimums.items()]
    wanted = [*pins, *pinned_test_tools(project), "--editable", f"{REPOSITORY}[test]"]
    if subprocess.call([sys.executable, "-m", "pip", "install", "--quiet", *wanted]):
        raise SystemExit("The minimums in pyproject.toml could not be installed together.")
    if faults := not_at_minimum(minimums):
        raise SystemExit("\n".join(faults))
    print("Installed at their minimums:", ", ".join(pins))


if __name__ == "__main__":
    main()
