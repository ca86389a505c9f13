"""Finding the last number of a reply, whole or not at all."""

from __future__ import annotations

import re
from collections.abc import Callable

from evaluation_harness.extraction.numerals import NUMERAL, number_found

_SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_POWER_OF_TEN = r"10 ?\^ ?[{(]?([-+]?\d{1,3})[})]?(?!\d)"
_START = r"(?<![\d.,/])"
# In this order, each spells a number as `NUMERAL` reads one, or takes out what is no number.
_RESPELLINGS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    ("−", "-"),
    (r"\{(,)\}|\\[!,]|\\(?=\$)", r"\1"),
    ("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda found: f"^{found[0].translate(_SUPERSCRIPTS)}"),
    (r"(?<=[\w.%)])(?<!\bis)(?: ?\[\d{1,2}\])+", ""),
    (r"(?<=\d)(?=\\[dt]?frac)", " "),
    (r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}", r"\1/\2"),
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
_FORMULA_BEFORE = re.compile(r"(?:sqrt[{(]?|√\(?|\d:|\^[{(]?-?|/|\}\{|frac\{)\Z")
_FORMULA_AFTER = re.compile(r" ?(?:\\pi|π|\\sqrt|√)")


def final_number(text: str) -> int | float:
    """Raises LookupError if there is none, or if it is a piece of a date, a time or a formula."""
    for pattern, respelt in _RESPELLINGS:
        text = re.sub(pattern, respelt, text)
    start = end = -2
    for numeral in NUMERAL.finditer(text):
        if numeral.start() == end + 1 and text[end] == "/":
            end = numeral.end()
        elif not _precedes(_IN_A_NAME, text, numeral.start()):
            start, end = numeral.span()
    if start < 0 or _precedes(_FORMULA_BEFORE, text, start) or _FORMULA_AFTER.match(text, end):
        raise LookupError("no whole number")
    if (number := number_found(text[start:end])) is None:
        raise LookupError("no whole number")
    return number


def _precedes(pattern: re.Pattern[str], text: str, at: int) -> bool:
    return pattern.search(text, max(at - 5, 0), at) is not None
