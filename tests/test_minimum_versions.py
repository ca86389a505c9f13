"""What `make test-minimum` reads from pyproject.toml, and its check of what got installed."""

from importlib import metadata

import pytest
from packaging.version import Version

from minimum_versions import declared_minimums, not_at_minimum, read_project


def test_minimums_cover_the_extras_of_users_and_only_this_python():
    project = {
        "dependencies": ["a>=1.2,<3", "b>=1; python_version < '3'"],
        "optional-dependencies": {"xlsx": ["c>=0.3"], "test": ["pytest"], "dev": ["ruff"]},
    }
    assert declared_minimums(project) == {"a": Version("1.2.0"), "c": Version("0.3")}


def test_every_dependency_must_declare_a_minimum():
    project = read_project()
    assert {"pydantic", "mcp"} <= declared_minimums(project).keys()
    project["dependencies"].append("unbounded<3")
    with pytest.raises(SystemExit, match="unbounded"):
        declared_minimums(project)


def test_a_version_other_than_the_minimum_is_named():
    minimums = {"click": Version(metadata.version("click")), "pydantic": Version("1")}
    assert not_at_minimum(minimums) == [
        f"pydantic {metadata.version('pydantic')} is installed, not its minimum 1"
    ]
