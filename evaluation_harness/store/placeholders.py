r"""Finds and fills the placeholders in a prompt or a rubric, and leaves its other braces alone.

`{name}`, `{Two Words}` and `{{ name }}` are placeholders. JSON, LaTeX and code also use braces, and
stay as they are. A backslash makes a placeholder literal: `\{name}` is sent as `{name}`. Two
backslashes before braces are sent as one, and escape nothing.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

_BRACES = re.compile(
    r"(?P<backslashes>\\*)(?P<written>\{\{\{INSIDE\}\}\}|\{\{INSIDE\}\}|\{INSIDE\})".replace(
        "INSIDE", r"[^{}\\\n]+"
    )
)
# `\w` leaves out the combining marks of scripts such as Hindi and Thai.
_NAME = r"\d*[^\W\d][\w\u0300-\u0e7f.\[\] -]*(\?| \(\w+\))?"
# These also match what other template languages allow, so that it is refused and not sent.
_IN_ONE_PAIR = re.compile(rf"(?!return ){_NAME}(![rsa]|:[<>^.]\d+[a-z%]?)?|%.+%")
_IN_TWO_PAIRS = re.compile(rf"[#/$.]?{_NAME}([|('\"].*)?")

_LATEX_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
# A command has two letters or more, because `\n{input}` is no LaTeX.
_LATEX = re.compile(rf"\\[A-Za-z]{{2,}}\*?(?:\[[^\]\n]*\])?(?:{_LATEX_GROUP})+")
_BEFORE_LATEX_ARGUMENT = re.compile(r"[A-Za-z*\]}^_]")
_CODE = re.compile(
    r"""```(?!json|text|txt|xml|yaml|markdown|md)\w(?s:.*?)```  # a fence that names a language
    | `[^`\n]+`
    | \bf"[^"\n]*" | \bf'[^'\n]*'                 # Python's format strings
    | \$\{[A-Z_]+\}                               # a shell's variable
    | \\[pP]\{\w+\}                               # a regular expression's class
    | [_^]\{[\w -]{1,3}\}                         # a subscript or a power
    | \{\ \w+\ [\w ]+\ \}                         # a block of statements
    | (\)|=>|\b(const|let|import|export))\ ?\{\ \w+\ \}
    """,
    re.VERBOSE,
)


class Placeholder(NamedTuple):
    name: str
    written: str
    """The placeholder as the author wrote it, with its braces."""
    is_certain: bool
    """Whether the braces are surely a placeholder, and not perhaps JSON or code.

    An uncertain one is filled only if its name has a value.
    """

    @property
    def is_doubled(self) -> bool:
        return self.written.startswith("{{")


class UnfilledError(Exception):
    """A placeholder that must be filled, because it `is_certain`, has no value."""

    def __init__(self, placeholder: Placeholder) -> None:
        super().__init__(placeholder.written)
        self.placeholder = placeholder


class Template:
    """A prompt or a rubric that is parsed once and filled many times."""

    def __init__(self, text: str) -> None:
        self._parts = _parts_of(text)
        self.placeholders = [part for part in self._parts if isinstance(part, Placeholder)]

    def fill(self, text_of: Callable[[str], str]) -> str:
        """Return the text with each placeholder replaced by its value.

        A value is never read as a template itself. `text_of` must raise LookupError for a name that
        has no value.
        """
        return "".join(
            part if isinstance(part, str) else _filled(part, text_of) for part in self._parts
        )


def unescaped(text: str) -> str:
    """Return the text without its escapes, as written for the first release, which had none."""
    return _BRACES.sub(lambda found: _halved(found["backslashes"]) + found["written"], text)


def _halved(backslashes: str) -> str:
    return backslashes[: len(backslashes) // 2]


def _filled(placeholder: Placeholder, text_of: Callable[[str], str]) -> str:
    try:
        return text_of(placeholder.name)
    except LookupError:
        if placeholder.is_certain:
            raise UnfilledError(placeholder) from None
        return placeholder.written


def _parts_of(text: str) -> list[str | Placeholder]:
    latex, code = _positions(_LATEX, text), _positions(_CODE, text)
    parts: list[str | Placeholder] = []
    done = 0
    for found in _BRACES.finditer(text):
        start, end = found.span("written")
        if backslashes := found["backslashes"]:
            parts.append(text[done : found.start()] + _halved(backslashes))
            done = start
            if len(backslashes) % 2:
                continue
        if start in latex and _BEFORE_LATEX_ARGUMENT.match(text[start - 1]):
            # The outer braces are the command's own, so only `\boxed{{name}}` holds a name.
            start, end = start + 1, end - 1
            if text[start] != "{":
                continue
        written = text[start:end]
        name = written.strip("{}").strip()
        shape = _IN_TWO_PAIRS if written.startswith("{{") else _IN_ONE_PAIR
        is_code = start in latex or (start in code and not _stands_alone(text, start, end))
        is_certain = bool(shape.fullmatch(name)) and not is_code
        parts += [text[done:start], Placeholder(name, written, is_certain)]
        done = end
    return [*parts, text[done:]]


def _positions(pattern: re.Pattern[str], text: str) -> set[int]:
    return {at for found in pattern.finditer(text) for at in range(*found.span())}


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Return whether braces are alone on a line or between backticks, as quoted material is."""
    return text[:start].rstrip(" \t").endswith(("\n", "`")) and (
        text[end:].lstrip(" \t").startswith(("\n", "`"))
    )
