"""Shared code for the measures whose label is a list, which often has to be parsed from text."""

from __future__ import annotations

import json
import re
from abc import abstractmethod
from collections.abc import Sequence

from pydantic import JsonValue

from evaluation_harness.scoring.measure import CaseMeasure
from evaluation_harness.tables.cells import parsed
from evaluation_harness.tables.python_text import python_value

# NumPy prints no commas, and Python would read `['a' 'b']` as `['ab']`.
_NO_COMMA = re.compile(r"""['"]\s+['"]""")


class LabelError(ValueError):
    """Raised for a label that cannot be read. Its message is a clause that quotes no data."""


class ListMeasure(CaseMeasure):
    """The base class of the measures that read a list as one label.

    Other measures take a list to mean several right answers.
    """

    @abstractmethod
    def read_labels(self, labels: Sequence[JsonValue]) -> object:
        """Parse one item's labels, or raise LabelError."""

    @property
    def reads_lists(self) -> bool:
        return self.may_read_reference and not self.expected_path

    def label_fault(self, labels: Sequence[JsonValue]) -> str | None:
        try:
            self.read_labels(labels)
        except LabelError as error:
            return str(error)
        return None


def unpacked(value: JsonValue) -> JsonValue:
    """Parse text that spells a list or an object, in JSON or as Python prints it.

    Any other value is returned unchanged.
    """
    if not (isinstance(value, str) and _opens_list(value)):
        return value
    if (inner := parsed(value)) is not value or _NO_COMMA.search(value):
        return inner
    try:
        return parsed(json.dumps(python_value(value), allow_nan=False))
    except (TypeError, ValueError):
        return value


def unpacked_label(label: JsonValue) -> JsonValue:
    """Like `unpacked`, but raise LabelError if text opens with a bracket and is unreadable."""
    if _opens_list(found := unpacked(label)):
        raise LabelError("a label opens with a bracket, but is not JSON")
    return found


def _opens_list(value: JsonValue) -> bool:
    return isinstance(value, str) and value.lstrip().startswith(("[", "{"))
