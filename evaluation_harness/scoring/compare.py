"""The comparisons of texts and JSON values that the built-in measures use."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable

from pydantic import JsonValue

from evaluation_harness.extraction.normalizing import normalized
from evaluation_harness.extraction.numerals import MARKED, NUMERAL
from evaluation_harness.store.conditions import has_value, value_text
from evaluation_harness.tables.cells import parsed

_DIGIT = re.compile(r"\d")
_JSON_STRING_OR_COMMA = re.compile(r'("(?:[^"\\]|\\.)*")|,')
_ENDS_A_NAME = re.compile(r"\+\+|[+#](?!\w)")
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")


def plain(value: JsonValue, ignore_case: bool = False) -> str:
    """Return a value's text in Unicode NFC, so that each accented letter has one spelling."""
    text = value_text(value)
    return unicodedata.normalize("NFC", text.casefold() if ignore_case else text)


def is_same(output: JsonValue, label: JsonValue, ignore_case: bool = False) -> bool:
    """Whether an output equals a label.

    A label from a table is always text, so it can also match a number, bool or structure that an
    arm returns.
    """
    if isinstance(output, str) and isinstance(label, str):
        return plain(output.strip(), ignore_case) == plain(label.strip(), ignore_case)
    if isinstance(output, dict | list) or isinstance(label, dict | list):
        return _same_json(
            parsed(output),
            parsed(label),
            lambda a, b: plain(a, ignore_case) == plain(b, ignore_case),
        )
    return has_value(_trimmed(output), _trimmed(label))


def is_same_normalized(output: JsonValue, label: JsonValue) -> bool:
    """Like `is_same`, but ignoring case, punctuation, articles, spaces and keys that are null."""
    if isinstance(output, dict | list) or isinstance(label, dict | list):
        return _same_json(_without_nulls(parsed(output)), _without_nulls(parsed(label)), _is_alike)
    return is_same(output, label) or _is_alike(value_text(output), value_text(label))


def _without_nulls(value: JsonValue) -> JsonValue:
    """Drop null keys, since Parquet gives each object in a column the others' keys as null."""
    if isinstance(value, dict):
        return {key: _without_nulls(one) for key, one in value.items() if one is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value


def _is_alike(first: str, second: str) -> bool:
    return not normalized(first).isdisjoint(normalized(second))


def _same_json(first: JsonValue, second: JsonValue, same: Callable[[str, str], bool]) -> bool:
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(
            _same_json(first[key], second[key], same) for key in first
        )
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(
            _same_json(*pair, same) for pair in zip(first, second, strict=True)
        )
    if isinstance(first, str) and isinstance(second, str):
        return same(first, second)
    return first == second and isinstance(first, bool) == isinstance(second, bool)


def _trimmed(value: JsonValue) -> JsonValue:
    return value.strip() if isinstance(value, str) else value


def contains(
    output: JsonValue, part: JsonValue, ignore_case: bool = False, whole_words: bool = False
) -> bool:
    """Whether the output's text contains the part.

    A match may not cut a number, so 5 is not in -5, 2.5 or 15.
    """
    text, wanted = _with_one_minus(output, ignore_case), _with_one_minus(part, ignore_case)
    start = text.find(wanted)
    if start < 0 or not (_DIGIT.search(wanted) or (whole_words and wanted)):
        return start >= 0
    numbers = [found.span() for found in NUMERAL.finditer(_with_members_apart(text))]
    inside = {at for first, last in numbers for at in range(first + 1, last)}
    # A match may end before `.0` or `.00`, so 5 is in 5.0 and $5.00.
    points = {
        last - len(z) for _, last in numbers for z in (".0", ".00") if text.endswith(z, 0, last)
    }
    starts = {first for first, _ in numbers}
    is_negative = wanted[0] == "-" and NUMERAL.match(wanted)
    while start >= 0:
        end = start + len(wanted)
        opens = start in starts if is_negative else start not in inside
        is_cut = whole_words and (_is_in_a_word(text, start) or _is_in_a_word(text, end))
        if opens and (end not in inside or end in points) and not is_cut:
            return True
        start = text.find(wanted, start + 1)
    return False


def contains_normalized(output: JsonValue, part: JsonValue, whole_words: bool) -> bool:
    """Like `contains`, but ignoring case, punctuation, articles and spaces."""
    text, wanted = _with_members_apart(value_text(output)), value_text(part)
    texts = normalized(text)
    return contains(output, part, True, whole_words) or any(
        contains(one, sought, False, whole_words) for one in texts for sought in normalized(wanted)
    )


def _is_in_a_word(text: str, at: int) -> bool:
    """Whether this position is inside a word. In a script without spaces it never is."""
    if at and text[at - 1].isalpha() and _ENDS_A_NAME.match(text, at):
        return True
    pair = text[at - 1 : at + 1] if at else ""
    return len(pair) == 2 and all(
        one == "_" or (one.translate(_WORD_BREAKS) == one and not one.isspace()) for one in pair
    )


def _with_one_minus(value: JsonValue, ignore_case: bool) -> str:
    return plain(value, ignore_case).replace("−", "-")


def _with_members_apart(text: str) -> str:
    """Replace the commas between JSON members with spaces, so that `[1,200]` is two numbers.

    Every character keeps its position.
    """
    if not isinstance(parsed(text), dict | list):
        return text
    return _JSON_STRING_OR_COMMA.sub(lambda found: found[1] or " ", text)


class _WordBreaks(dict[int, str]):
    """A table for `str.translate` that puts spaces between words."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if unicodedata.category(character)[0] in "PS":
            self[code] = " "
        elif unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS):
            self[code] = f" {character} "
        else:
            self[code] = character
        return self[code]


_WORD_BREAKS = _WordBreaks()


def words_in(value: JsonValue) -> Counter[str]:
    """Count a value's words, ignoring case and punctuation. Numbers keep their signs and marks.

    In a script written without spaces, each character counts as a word.
    """
    text = _with_one_minus(value, ignore_case=True)
    spaced, done = [], 0
    for found in NUMERAL.finditer(_with_members_apart(text)) if MARKED.search(text) else ():
        sign = found["sign"] or ""
        digits = "".join(found[0].removeprefix(sign).split())
        spaced += [text[done : found.start()].translate(_WORD_BREAKS), sign and " -", digits]
        done = found.end()
    spaced.append(text[done:].translate(_WORD_BREAKS))
    return Counter("".join(spaced).split() or text.split())


def overlap_f1(first: Counter[str], second: Counter[str]) -> float:
    """Return the F1 of two bags of words. Two empty bags score 1."""
    total = first.total() + second.total()
    return 2 * (first & second).total() / total if total else 1.0
