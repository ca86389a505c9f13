"""Find the number that a reply gives as its answer (`extract: number`).

That is the number that it marks as the answer, or else its last. A piece of a number is never
taken.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from evaluation_harness.extraction.numerals import NUMERAL, number_found
from evaluation_harness.extraction.revising import REVISION

_SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_POWER_OF_TEN = r"10 ?\^ ?[{(]?([-+]?\d{1,3})[})]?(?!\d)"
_START = r"(?<![\d.,/])"
# In order, each rewrites a number into a form that `NUMERAL` reads, or removes a non-number.
_RESPELLINGS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    ("−", "-"),
    (r"\{(,)\}|\\[!,]|\\(?=\$)", r"\1"),
    ("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda found: f"^{found[0].translate(_SUPERSCRIPTS)}"),
    (r"(?<=[\w.%)])(?<!\bis)(?: ?\[\d{1,2}\])+", ""),
    (r"(?<=\d)(?=\\[dt]?frac)", " "),
    (r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}", r"\1/\2"),
    (r"\\[dt]?frac ?(\d)(\d)", r"\1/\2"),
    (rf"(?<=\d) ?(?:[x×*·]|\\times|\\cdot) ?{_POWER_OF_TEN}", r"e\1"),
    (rf"{_START}{_POWER_OF_TEN}", r"1e\1"),
    (rf"{_START}[1-9]\d{{0,2}}(?: \d{{3}})+(?![\d/])", lambda found: found[0].replace(" ", "")),
    (
        rf"{_START}(\d{{1,6}}) (\d{{1,3}})/(\d{{1,3}})(?![\d/])",
        lambda found: f"{int(found[1]) * int(found[3]) + int(found[2])}/{found[3]}",
    ),
]
# `USD50` is a number, and the digit of `cm2`, `m^2` or `GPT-4` is none.
_IN_A_NAME = re.compile(r"(?:[A-Za-zÀ-ԯ](?<![A-Z]{3})-?|[A-Z]-|(?<![\d)])\^[{(]?-?)\Z")
# A dash may only lead up to a number, and a star that is spaced on one side is emphasis.
_OPERATOR = r"(?:[+*×·÷±]|\ [+*×·÷±]\ |\ ?\\(?:times|cdot|div|pm)\ ?)"
_VARIABLE = r"(?<![A-Za-z'’])[a-z](?![A-Za-z])"
_FORMULA_BEFORE = re.compile(
    rf"""(?: sqrt[{{(]? | √\(? | \d: | \^[{{(]?-? | / | \}}\{{ | frac\{{
    | (?:[\d)}}π]|\\pi|{_VARIABLE}) {_OPERATOR} | (?:\}}|\\pi|{_VARIABLE})\ -\ | \}}-
    | (?:\\(?:log|ln|exp|sin|cos|tan)\ ?[{{(]? | \b(?:log|ln|exp|sin|cos|tan)\() )\Z""",
    re.VERBOSE,
)
_FORMULA_AFTER = re.compile(
    rf"""\ ?(?:\\pi|π|\\sqrt|√) | \^\{{?[a-z] | [a-z!](?:\$|\ ?\\[)\]])
    | [a-z]?(?:\^\d)? (?:{_OPERATOR}|\ -\ (?=[x-z])) {_VARIABLE}""",
    re.VERBOSE,
)
_REACH = 12

_MARK = re.compile(
    r"""\\boxed\ ?\{ (?!\s*\}) (?P<boxed>(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)
    | (?<!\#)\#{4}\ * (?P<line>[-$€£*]{0,4}\d(?:[\d,./]*\d)?[%*]{0,3}) [\ \r]*$""",
    re.MULTILINE | re.VERBOSE,
)
_RESTATED = re.compile(r"\b(?:answer|it)(?:['’]s| is| should be|:)(?: actually)?\W{1,6}\d", re.I)
_WORDS_IN_LATEX = re.compile(r"\\(?:text[a-z]*|mathrm|mbox) ?\{[^{}\d]*(?:\^\d)?\}|\\Omega")
_STYLE = re.compile(
    r"\\(?:text[a-z]*|math[a-z]+|mbox|displaystyle|q?quad|[;:]|(?= ))|[{}$€£¥₹]|\*\*|(?<=-) "
)
# All that a box may hold around its number: `x = `, words and units.
_BOX_BEFORE = re.compile(
    r"(?:(?![^=]*=(?>.*?unit).*=)[^,]*(?:=|≈|\\approx)|(?: *[^\W\d_]{2,}+ ?:?)*+) *+\+?"
)
_BOX_AFTER = re.compile(
    r"""(?:[ckm]m|[km]g|ml|st|nd|rd|th)?
    (?: \ *+(?:\\?%|(?:°|\^\\circ)[CF]?|[./]|\^-?\d|\^(?=\ unit)|\\cdot(?=\ +unit))
      | (?:\ ++|(?<=/))(?:[^\W\d_]{2,}+|[A-Zghlms]) | [^\W\x00-\u2fff] )*+\ *""",
    re.VERBOSE,
)


def final_number(text: str) -> int | float:
    """Return the reply's final number.

    Raise LookupError if there is none, or if it is a piece of a date, a time or a formula.
    """
    for pattern, respelt in _RESPELLINGS:
        text = re.sub(pattern, respelt, text)
    marks = list(_MARK.finditer(text))
    if len(marks) > 1 and all(mark["line"] == str(n) for n, mark in enumerate(marks, 1)):
        marks = []  # They are numbered headings.
    if not marks:
        return _last_number(text)
    mark, after = marks[-1], text[marks[-1].end() :]
    revision = REVISION.search(after)
    if revision and _RESTATED.search(after, revision.start()):
        return _last_number(after)
    number = _last_number(mark["line"]) if mark["line"] else _boxed_number(mark["boxed"])
    if revision and _last_span(after) and _last_number(after) != number:
        raise LookupError("the marked number may have been taken back")
    return number


def _boxed_number(box: str) -> int | float:
    """Return the number in a LaTeX box.

    A box holds the whole answer, so anything in it besides one number and its unit makes it a
    formula, which raises LookupError.
    """
    box = _STYLE.sub("", _WORDS_IN_LATEX.sub(" unit ", box)).replace("~", " ").strip()
    start, end = _last_span(box) or (0, 0)
    if not _BOX_BEFORE.fullmatch(box, 0, start) or not _BOX_AFTER.fullmatch(box, end):
        raise LookupError("no whole number")
    return _last_number(box)


def _last_number(text: str) -> int | float:
    start, end = _last_span(text) or (0, 0)
    is_a_piece = _precedes(_FORMULA_BEFORE, text, start) or _FORMULA_AFTER.match(text, end)
    if is_a_piece or (number := number_found(text[start:end])) is None:
        raise LookupError("no whole number")
    return number


def _last_span(text: str) -> tuple[int, int] | None:
    """Return the start and end of the last number, including both halves of a fraction."""
    start = end = -2
    for numeral in NUMERAL.finditer(text):
        if numeral.start() == end + 1 and text[end] == "/":
            end = numeral.end()
        elif not _precedes(_IN_A_NAME, text, numeral.start()):
            start, end = numeral.span()
    return None if start < 0 else (start, end)


def _precedes(pattern: re.Pattern[str], text: str, at: int) -> bool:
    return pattern.search(text, max(at - _REACH, 0), at) is not None
