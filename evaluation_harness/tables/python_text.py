"""Parse a list or dict that pandas wrote into a cell in Python's notation instead of JSON."""

from __future__ import annotations

import ast
import warnings
from contextlib import suppress

# Python's parser takes some hundred times a text's size in memory.
LONGEST_PYTHON_TEXT = 1_000_000


def python_value(text: str) -> object:
    """Parse text as a Python literal, without running code. Other text is returned unchanged."""
    with (
        suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError),
        warnings.catch_warnings(action="ignore"),
    ):
        return ast.literal_eval(text.strip()) if len(text) <= LONGEST_PYTHON_TEXT else text
    return text
