"""An evaluation harness whose product is a static catalog site.

The names exported here are the whole public Python API, and each is imported on first use. Every
module in the package is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evaluation_harness.api import Evaluations, open_project
    from evaluation_harness.captures.contract import Record
    from evaluation_harness.errors import EvhError
    from evaluation_harness.scoring.case import Case
    from evaluation_harness.scoring.score import Score
    from evaluation_harness.store.hashing import sample_position
    from evaluation_harness.systems.result import Result

__all__ = [
    "Case",
    "Evaluations",
    "EvhError",
    "Record",
    "Result",
    "Score",
    "open_project",
    "sample_position",
]

_HOMES = {
    "Case": "scoring.case",
    "Evaluations": "api",
    "EvhError": "errors",
    "Record": "captures.contract",
    "Result": "systems.result",
    "Score": "scoring.score",
    "open_project": "api",
    "sample_position": "store.hashing",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
