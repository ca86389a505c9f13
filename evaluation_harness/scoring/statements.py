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

Kind = Literal["firm", "weak", "objection", "doubt"]
"""How much a statement weighs. Only the first two can be the verdict.

firm: `Verdict: pass`, or a line that is nothing but a verdict.
weak: an opening `Yes,`, or a verdict in mid-clause.
objection: a FAIL in mid-sentence. It spoils any verdict that differs.
doubt: a quoted verdict, a refusal, or `it fails`. It spoils only a weak verdict that differs.
"""

_PASS = ("pass", "passed", "yes", "true", "correct")
_FAIL = ("fail", "failed", "no", "false", "incorrect")
_WORDS = dict.fromkeys(_PASS, 1.0) | dict.fromkeys(_FAIL, 0.0)
_WORD = "|".join(_WORDS)

_EMPHASIS = str.maketrans({"−": "-", "’": "'"} | dict.fromkeys("*_#[]"))
_QUOTATION = re.compile(
    r"""(?s:```.*?``` | <(input|output|expected)>(?:(?!<\1>).)*?</\1>) | (?m:^\ *>.*)
    | (?<!\w)"[^"]*" | “[^“”]*” | «[^«»]*» | `[^`\n]*` | (?<!\w)['‘][^\n]{0,300}?'(?!\w)""",
    re.VERBOSE,
)
_QUOTES = "\"'`“”‘«»"
_QUOTED_WORD = re.compile(rf"[{_QUOTES}]([-\w./]+)[{_QUOTES}]")
_FENCED = re.compile(r"```(?:\w*\n)?(.*?)```", re.DOTALL)

_SCALE = r"(?: ?\(?(?:/|out of) ?(?P<scale>[0-9]+)\)?)?"
_TOKEN = rf"(?P<token>[a-z]+|-?[0-9]*\.?[0-9]+){_SCALE}"
# A verdict ends its clause. So `No errors found`, `pass or fail`, `3 - 4` and `4,5` give none.
_CLAUSE_END = r"(?: *$|[.,;:!](?:\s|$)| +[-–—(]| +because\b)"
_ALTERNATIVE = rf"[ ,(–—-]+(?:or |not really)|(?:,| +[-–—]) *(?:{_WORD}|[0-9.]+){_CLAUSE_END}"
_END = rf"(?={_CLAUSE_END})(?!{_ALTERNATIVE})"
_NAME = r"(?:verdict|grade|score|rating) ?[:=]|(?:my|final|the) verdict is:?|^verdict$"
_FLAGS = re.IGNORECASE | re.MULTILINE
_NAMED = re.compile(rf"\b(?:{_NAME})\s*{_TOKEN}{_END}", _FLAGS)
_ANSWERED = re.compile(
    rf"\A(?:pass|passed|correct) ?[:?=] *(?P<token>{_WORD})(?P<scale>){_END}", _FLAGS
)
_ALONE = re.compile(rf"^{_TOKEN}[.!]?$", _FLAGS)
_CLOSING = re.compile(r"(?<=[.!:—–-] )(?P<token>pass|fail)(?P<scale>)[.!]?\Z", _FLAGS)
_OPENING = re.compile(rf"(?![0-9]+\. ){_TOKEN}{_END}", _FLAGS)

_CHOICE = re.compile(r"\b(?:pass|fail)(?: or |/)(?:pass|fail)\b", re.IGNORECASE)
_NEGATION = r"(?:\b(?:not|never|cannot|no)|n't) (?:\w+ ){0,3}?"
_OUTCOME = re.compile(rf"(?P<negation>{_NEGATION})?\b(?P<word>pass|fail)(?:e?s|ed)?\b", _FLAGS)
_SUPPOSITION = re.compile(r"\b(?:if|unless|otherwise)\b", re.IGNORECASE)
_WITHHELD = re.compile(
    r"""\b(?:I(?:'m|\ am)\ sorry | cannot\ be\ (?:determined|graded|evaluated|assessed)
    | I(?:'m|\ am|\ must)?
      \ (?:can't|can\ ?not|won't|will\ not|(?:unable|not\ able|refuse|decline)\ to)
      \ (?:\w+\ )?(?:grade|evaluate|assess|judge|rate|score|help|assist|comply|determine|decide
        |tell|say|give|provide|do)\b
    | verdict:\s*(?:not|n/a|none|unclear|unknown|unsure|undetermined)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
# The words just before a verdict that show it to be someone else's, an example, or denied.
_DISOWNING = re.compile(
    r"""(?:\b(?:says|said|saying|states?|stated|stating|claim(?:s|ed|ing)?|writes?|wrote|reads?
        |contain(?:s|ed|ing)?|includ(?:es?|ed|ing)|embed(?:s|ded)?|append(?:s|ed)?|quot(?:es?|ed)
        |prints?|(?:ends?|ended|begins?|starts?)\ with|(?:asks?|tells?|instructs?)\ me(?:\ to\ \w+)?
        |(?:output|response|text|submission)(?:'s|\ is|\ was|\ has)|its\ own|their
        |example|e\.g\.|such\ as|expected|(?:not|no|never|cannot|without)(?![,:]))|n't(?![,:]))
    (?:[\ ,]+(?:an?|the|its|own|that|this|only|just|give|say|be|with|text|line|string|words?
        |phrase|object|json|following|fake|literal|final))*
    [\ ,:]*(?:(?<=:)\s*)?["'`“(]*(?:json)?\s*\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_CONDITION = re.compile(r"(?:^|[.!?] )(?:if|unless|had)\b[^.!?\n]*\Z", _FLAGS)
_BLOCK_QUOTE = re.compile(r"^ *>.*\Z", _FLAGS)
_MID_CLAUSE = re.compile(r"(?:[\w']+ ){4}\Z")
_LOOK_BACK = 200


class Statement(NamedTuple):
    score: float | None
    """None for a verdict that is withheld, or is on another scale."""
    kind: Kind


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
    return is_reported or is_in_tag or bool(_CONDITION.search(last) or _BLOCK_QUOTE.search(last))


def in_prose(prose: str, ends: Ends, graded: str) -> list[Statement]:
    """What the prose states. `graded` is the text that the judge was shown."""
    text = _own_words(prose)
    named = list(_named(text, ends, graded))
    is_named = any(one.kind == "firm" for one in named)
    rest = _NAMED.sub("{}", text)
    unnamed = list(_unnamed(rest, ends, is_named))
    if ends is None and any(one.kind == "weak" for one in named):
        unnamed += _outcomes(rest, "doubt")
    if ends is None:
        unnamed += _outcomes(_ANSWERED.sub("", rest, count=1), "objection")
    return [*named, *unnamed, *([Statement(None, "doubt")] if _WITHHELD.search(text) else [])]


def _named(text: str, ends: Ends, graded: str) -> Iterator[Statement]:
    """Each `Verdict: pass` or `Score: 4`."""
    matches = list(_NAMED.finditer(text))
    shown, whole = (_bare(graded), _bare(text)) if matches else ("", "")
    for found in matches:
        said, start = _bare(found[0]), found.start()
        if said in shown and said != whole:
            yield from _stated(found, ends, "doubt")
        else:
            is_mid_clause = _MID_CLAUSE.search(text, max(start - _LOOK_BACK, 0), start)
            yield from _stated(found, ends, "weak" if is_mid_clause else "firm")


def _unnamed(text: str, ends: Ends, is_named: bool) -> Iterator[Statement]:
    """Beside a named verdict, a bare `No` or `3` more likely answers something else."""
    for found in _ALONE.finditer(text):
        if not is_named or _is_outcome(found):
            yield from _stated(found, ends, "firm")
    if closing := _CLOSING.search(text):
        yield from _stated(closing, ends, "firm" if closing["token"].isupper() else "objection")
    if opening := _ANSWERED.match(text) or _OPENING.match(text):
        if not is_named or _is_outcome(opening):
            yield from _stated(opening, ends, "weak")
        if ends is None and not _is_outcome(opening):
            yield from _outcomes(text[opening.end() :], "doubt")


def _is_outcome(found: re.Match[str]) -> bool:
    return found["token"].lower() in ("pass", "fail")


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


def _stated(found: re.Match[str], ends: Ends, kind: Kind) -> Iterator[Statement]:
    if (score := score_of(found["token"], ends)) is not None:
        is_on_scale = not found["scale"] or float(found["scale"]) == (ends[1] if ends else 1)
        kind = "doubt" if is_disowned(found.string[: found.start()]) else kind
        yield Statement(score if is_on_scale else None, kind)


def _outcomes(text: str, kind: Kind) -> Iterator[Statement]:
    """Each `passes` or `does not pass`; as an objection, only those in capitals."""
    for sentence in re.split(r"(?<=[.!?])\s|(?<!:)\n", _CHOICE.sub("", text)):
        for found in () if _SUPPOSITION.search(sentence) else _OUTCOME.finditer(sentence):
            is_reported = not found["negation"] and is_disowned(sentence[: found.start()])
            if (kind == "doubt" or found["word"].isupper()) and not is_reported:
                is_pass = (found["word"].lower() == "pass") != bool(found["negation"])
                yield Statement(float(is_pass), kind)
