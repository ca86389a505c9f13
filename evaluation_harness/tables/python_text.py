"""A list or an object in a cell, as pandas writes it: in Python's notation, and not JSON."""

from __future__ import annotations

import ast
import warnings
from contextlib import suppress

# Python's parser takes some hundred times a text's size in memory.
LONGEST_PYTHON_TEXT = 1_000_000


def python_value(text: str) -> object:
    """The value that the text spells, or else the text. No code runs."""
    with (
        suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError),
        warnings.catch_warnings(action="ignore"),
    ):
        return ast.literal_eval(text.strip()) if len(text) <= LONGEST_PYTHON_TEXT else text
    return text
