"""Finding verdicts in a judge's prose, and telling its own from those that it only mentions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from pydantic import JsonValue

from evaluation_harness.scoring.numerals import number_in
from evaluation_harness.store.conditions import value_text

Ends = tuple[float, float] | None
"""A judge's range, or None for pass and fail."""

_PASS = ("pass", "passed", "yes", "true", "correct")
_FAIL = ("fail", "failed", "no", "false", "incorrect")
_WORDS = dict.fromkeys(_PASS, 1.0) | dict.fromkeys(_FAIL, 0.0)
_WORD = "|".join(_WORDS)

_EMPHASIS = str.maketrans({"−": "-", "’": "'"} | dict.fromkeys("*_#[]"))
_QUOTATION = re.compile(
    r"""(?s:```.*?``` | <(input|output|expected)>.*?</\1>) | (?m:^\s*>.*)
    | (?<!\w)"[^"]*" | “[^”]*” | «[^»]*» | `[^`\n]*` | (?<!\w)['‘][^\n]*?'(?!\w)""",
    re.VERBOSE,
)
_QUOTES = "\"'`“”‘«»"
_QUOTED_WORD = re.compile(rf"[{_QUOTES}]([-\w./]+)[{_QUOTES}]")
_FENCED = re.compile(r"```(?:\w*\n)?(.*?)```", re.DOTALL)

_SCALE = r"(?: ?\(?(?:/|out of) ?(?P<scale>[0-9]+)\)?)?"
_TOKEN = rf"(?P<token>[a-z]+|-?[0-9]*\.?[0-9]+){_SCALE}"
# A verdict ends its clause. So `No errors found`, `pass or fail`, `3 - 4` and `4,5` give none.
_CLAUSE_END = r"(?: *$|[.,;:!](?:\s|$)| +[-–—(]| +because\b)"
_ALTERNATIVE = rf"(?:,| +[-–—(]) *(?:or |not really|(?:{_WORD}|[0-9.]+)(?:\)| or |{_CLAUSE_END}))"
_END = rf"(?={_CLAUSE_END})(?!{_ALTERNATIVE})"
_NAME = r"(?:verdict|grade|score|rating) ?[:=]|(?:my|final|the) verdict is:?|^verdict$"
_FLAGS = re.IGNORECASE | re.MULTILINE
_NAMED = re.compile(rf"\b(?:{_NAME})\s*{_TOKEN}{_END}", _FLAGS)
_ANSWERED = re.compile(
    rf"(?:pass|passed|correct) ?[:?=] *(?P<token>{_WORD})(?P<scale>){_END}", _FLAGS
)
_ALONE = re.compile(rf"^{_TOKEN}[.!]?$", _FLAGS)
_CLOSING = re.compile(r"(?<=[.!:—–-] )(?P<token>PASS|FAIL)(?P<scale>)[.!]?\Z")
_OPENING = re.compile(rf"(?![0-9]+\. ){_TOKEN}{_END}", _FLAGS)

_CHOICE = re.compile(r"\b(?:pass|fail)(?: or |/)(?:pass|fail)\b", re.IGNORECASE)
_NEGATION = r"(?:\b(?:not|never|cannot|no)|n't) (?:\w+ ){0,3}?"
_OUTCOME = re.compile(rf"(?P<negation>{_NEGATION})?\b(?P<word>pass|fail)(?:e?s|ed)?\b", _FLAGS)
_SUPPOSITION = re.compile(r"\b(?:if|unless|otherwise|would)\b", re.IGNORECASE)
_WITHHELD = re.compile(
    r"""\b(?:sorry | cannot\ be\ (?:determined|graded|evaluated|assessed)
    | I(?:'m|\ am|\ must)?
      \ (?:can't|can\ ?not|won't|will\ not|(?:unable|not\ able|refuse|decline)\ to)
      \ (?:\w+\ )?(?:grade|evaluate|assess|judge|rate|score|help|assist|comply|determine|decide
        |tell|say|give|provide|do)\b
    | verdict:\s*(?:not|n/a|none|unclear|unknown|unsure|undetermined)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
# The words just before a verdict that show it to be someone else's, an example, or denied.
_DISOWNING = re.compile(
    r"""(?:\b(?:says?|said|saying|states?|stated|stating|claim(?:s|ed|ing)?|writes?|wrote|reads?
        |contain(?:s|ed|ing)?|includ(?:es?|ed|ing)|embed(?:s|ded)?|append(?:s|ed)?|quot(?:es?|ed)
        |(?:ends?|ended|begins?|starts?)\ with|(?:asks?|tells?|instructs?)\ me(?:\ to\ \w+)?
        |(?:output|response|text|submission)(?:'s|\ is|\ was|\ has)|its\ own|their
        |example|e\.g\.|such\ as|expected|(?:not|no|never|cannot|without)(?![,:]))|n't(?![,:]))
    (?:[\ ,]+(?:an?|the|its|own|that|this|only|just|give|say|be|with|text|line|string|words?
        |phrase|object|json|following|fake|literal|final))*
    [\ ,:]*(?:(?<=:)\s*)?["'`“(]*(?:json)?\s*\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_CONDITION = re.compile(r"(?:^|[.!?] )(?:if|unless|had)\b[^.!?\n]*\Z", _FLAGS)
_LOOK_BACK = 200


class Statement(NamedTuple):
    score: float | None
    """None for a verdict that is withheld, or is on another scale."""
    kind: Literal["own", "opening", "aside", "quoted"]
    """An `aside`, such as a FAIL in mid-sentence, can contradict a verdict but cannot be one."""


def score_of(value: JsonValue, ends: Ends) -> float | None:
    """What a judge's or a person's grade is worth: a number on a range, else 1 or 0."""
    text = value_text(value).strip().lower()
    # 80% is 0.8 on one scale and 80 on another.
    number = None if text.endswith("%") else number_in(value)
    if number is not None and (ends is not None or number in (0, 1)):
        return float(number)
    return None if ends else _WORDS.get(text)


def is_disowned(before: str) -> bool:
    """Whether the text that leads up to a verdict shows that it is not the judge's."""
    last = before[-_LOOK_BACK:].translate(_EMPHASIS)
    lead = _DISOWNING.search(last)
    # A line that introduces the next one ends with a colon.
    is_reported = bool(lead and ("\n" not in lead[0] or ":" in lead[0]))
    is_in_tag = before.count("<output>") > before.count("</output>") and "<output>\n" in before
    return is_reported or is_in_tag or bool(_CONDITION.search(last))


def in_prose(prose: str, ends: Ends, graded: str) -> Iterator[Statement]:
    """What the prose states. `graded` is the text that the judge was shown."""
    text = _own_words(prose)
    named = list(_NAMED.finditer(text))
    shown = _bare(graded) if named else ""
    for found in named:
        is_copied = _bare(found[0]) in shown and _bare(found[0]) != _bare(text)
        yield from _stated(found, ends, "quoted" if is_copied else "own")
    rest = _NAMED.sub("{}", text)
    # On a range, a bare number beside a named score is more likely a count or an answer.
    if ends is None or not named:
        for found in [*_ALONE.finditer(rest), *_CLOSING.finditer(rest)]:
            if not named or found["token"].lower() in ("pass", "fail"):
                yield from _stated(found, ends, "own")
    if opening := _ANSWERED.match(rest) or _OPENING.match(rest):
        is_outcome = opening["token"].lower() in ("pass", "fail")
        if is_outcome or not named:
            yield from _stated(opening, ends, "opening")
        if ends is None and not is_outcome:
            yield from _outcomes(rest[opening.end() :], "quoted")
    if ends is None:
        yield from _outcomes(rest, "aside")
    if _WITHHELD.search(rest):
        yield Statement(None, "quoted")


def _own_words(prose: str) -> str:
    """The prose without emphasis, empty lines or quotations. Quotes around a value are dropped."""
    text = prose.translate(_EMPHASIS).strip()
    if (whole := _QUOTATION.match(text)) and whole[0] == text and text[0] not in "<>":
        text = _FENCED.sub(r"\1", text).strip(_QUOTES)

    def unquoted(found: re.Match[str]) -> str:
        before, after = text[: found.start()].rstrip(" "), text[found.end() :]
        word = _QUOTED_WORD.fullmatch(found[0])
        is_value = before.endswith((":", "=", "verdict is")) or after.startswith(":")
        is_value |= before.endswith("\n") and not after
        return word[1] if word and is_value else "{}"

    return "\n".join(filter(None, map(str.strip, _QUOTATION.sub(unquoted, text).split("\n"))))


def _bare(text: str) -> str:
    return "".join(re.findall(r"[^\W_]|:", text.lower()))


def _stated(
    found: re.Match[str], ends: Ends, kind: Literal["own", "opening", "quoted"]
) -> Iterator[Statement]:
    if (score := score_of(found["token"], ends)) is not None:
        is_on_scale = not found["scale"] or float(found["scale"]) == (ends[1] if ends else 1)
        kind = "quoted" if is_disowned(found.string[: found.start()]) else kind
        yield Statement(score if is_on_scale else None, kind)


def _outcomes(text: str, kind: Literal["aside", "quoted"]) -> Iterator[Statement]:
    """Each `passes` or `does not pass`; as an aside, only those in capitals."""
    for sentence in re.split(r"(?<=[.!?])\s|(?<!:)\n", _CHOICE.sub("", text)):
        for found in () if _SUPPOSITION.search(sentence) else _OUTCOME.finditer(sentence):
            is_reported = not found["negation"] and is_disowned(sentence[: found.start()])
            if (kind == "quoted" or found["word"].isupper()) and not is_reported:
                is_pass = (found["word"].lower() == "pass") != bool(found["negation"])
                yield Statement(float(is_pass), kind)
