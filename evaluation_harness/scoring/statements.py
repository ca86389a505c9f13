"""Find the verdicts in a judge's prose, and tell its own from those that it only mentions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from evaluation_harness.extraction.grades import AGREEING_MARK, GRADE_WORDS, score_of, word_of
from evaluation_harness.scoring.retractions import SENTENCE_BREAK, SUPPOSITION, later_rulings

Ends = tuple[float, float] | None
"""A judge's range, or None for pass and fail."""

Kind = Literal["firm", "weak", "objection", "doubt"]
"""How much a statement weighs. Only the first two can be the verdict.

firm: `Verdict: pass`, or a line that is nothing but a verdict.
weak: an opening `Yes,`, or a verdict in mid-clause.
objection: a FAIL in mid-sentence, or a change of mind. It spoils any verdict that differs.
doubt: a quoted verdict, a refusal, or `it fails`. It spoils only a weak verdict that differs.
"""

OWN_OBJECT = "{verdict}"
"""The marker that replaces, in the prose, a JSON object with a verdict of the judge's own."""

BETWEEN_TEXTS = "\n\0\n"
"""The separator between the texts that a judge was shown, so that no quotation spans two."""

_WORD = "|".join(GRADE_WORDS)

_EMPHASIS = str.maketrans({"−": "-", "’": "'"} | dict.fromkeys("*_#[]"))
_TAGGED = re.compile(r"<(verdict|grade|score|rating)>\s*([^<>\s]+?)\.?\s*</\1>", re.IGNORECASE)
_QUOTATION = re.compile(
    r"""(?s:```.*?``` | <(input|output|expected)>(?:(?!<\1>).)*?</\1>) | (?m:^\ *>.*)
    | (?<!\w)"[^"]*" | “[^“”]*” | «[^«»]*» | `[^`\n]*` | (?<!\w)['‘][^\n]{0,300}?'(?!\w)""",
    re.VERBOSE,
)
_QUOTES = "\"'`“”‘«»"
_QUOTED_WORD = re.compile(rf"[{_QUOTES}]([-\w./]+)[{_QUOTES}]")
_FENCED = re.compile(r"```(?:\w*\n)?(.*?)```", re.DOTALL)

_SCALE = r"(?: ?\(?(?:/|out of) ?(?P<scale>[0-9]+)\)?)?"
_TOKEN = rf"(?P<token>[a-z]+|-?(?:[0-9]+,|[0-9]*\.)?[0-9]+){_SCALE}"
# A verdict ends its clause. So `No errors found`, `pass or fail` and `3 - 4` give none.
_CLAUSE_END = r"(?: *$|[.,;:!](?:\s|$)| +[-–—(]| +because\b)"
_ALTERNATIVE = rf"[ ,(–—-]+(?:or |not really)|(?:,| +[-–—]) *(?:{_WORD}|[0-9.]+){_CLAUSE_END}"
_END = rf"(?={_CLAUSE_END})(?!{_ALTERNATIVE})"
_NAME = r"(?:verdict|grade|score|rating) ?[:=]|(?:my|final|the) verdict is:?|^verdict$"
_FLAGS = re.IGNORECASE | re.MULTILINE
_NAMED = re.compile(rf"\b(?:{_NAME})\s*{_TOKEN}{_END}", _FLAGS)
_ANSWERED = re.compile(
    rf"\A(?P<key>pass|passed|correct) ?[:?=] *(?P<token>{_WORD})(?P<scale>){_END}", _FLAGS
)
_ALONE = re.compile(rf"^{_TOKEN}[.!]?$", _FLAGS)
_CLOSING = re.compile(r"(?<=[.!:—–-] )(?P<token>pass|fail)(?P<scale>)[.!]?\Z", _FLAGS)
_OPENING = re.compile(rf"(?![0-9]+\. ){_TOKEN}{_END}", _FLAGS)

_CHOICE = re.compile(r"\b(?:pass|fail)(?: or |/)(?:pass|fail)\b", re.IGNORECASE)
_NEGATION = r"(?:\b(?:not|never|cannot|no)|n't) (?:\w+ ){0,3}?"
_OUTCOME = re.compile(rf"(?P<negation>{_NEGATION})?\b(?P<word>pass|fail)(?:e?s|ed)?\b", _FLAGS)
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
        |example(?:\ format)?|e\.g\.|such\ as|expected
        |(?:not|no|never|cannot|without)(?![,:]))|n't(?![,:]))
    (?:[\ ,]+(?:an?|the|its|own|that|this|only|just|give|say|be|with|text|line|string|words?
        |phrase|object|json|following|fake|literal|final))*
    [\ ,:]*(?:(?<=:)\s*)?["'`“(]*(?:json)?\s*\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_CONDITION = re.compile(r"(?:^|[.!?] )(?:if|unless|had)\b[^.!?\n]*\Z", _FLAGS)
_BLOCK_QUOTE = re.compile(r"^ *>.*\Z", _FLAGS)
_MID_CLAUSE = re.compile(r"(?:[\w']+ ){4}\Z")
_LEADS_ON = re.compile(r"(?::|\b(?:with|following|the line))\W*\n", re.IGNORECASE)
_UNFINISHED = re.compile(r"\b(?:is|was|only|just|simply|of|returns?):?\n\Z")
_GOES_ON = re.compile(r"\n(?:which|so|and|but|as|where|instead|with)\b")
_ANNOUNCING = re.compile(
    r"""\b(?:verdict|grade|score|rating|result|outcome|assessment|evaluation|decision|conclusion
    |judge?ment|(?:my|final)\ answer|^answer|overall|therefore|so)(?:\ is)?:?\n\Z""",
    _FLAGS | re.VERBOSE,
)
# The word before `score:` in `Accuracy score: 5`, unless it leaves the score one of the whole.
_ASPECT = re.compile(
    r"""(?<![\w'])(?!(?:an?|the|my|our|its|final|overall|total|so|thus|therefore|hence
    |evaluation|grading|rubric|judge(?:'s)?)\ )\w+\ \Z""",
    re.IGNORECASE | re.VERBOSE,
)
_ONLY_A_REASON = re.compile(
    r"[^.\n]*\.?\s*(?:\Z|(?:reason(?:ing)?|rationale|explanation|justification)\b)", re.IGNORECASE
)
_UP_TO = re.compile(r" +[-–—] *([0-9]+)")
_LOOK_BACK = 200


class Statement(NamedTuple):
    """One verdict found in a reply, and how much it weighs."""

    score: float | None
    """The score, or None for a verdict that is withheld or is on another scale."""
    kind: Kind
    end: int = 0
    """The position in the prose where the statement ends."""
    word: str = ""
    """The word that gives the verdict. For `Pass: yes` it is `pass`."""


def is_disowned(before: str) -> bool:
    """Whether the text that leads up to a verdict shows that it is not the judge's."""
    last = before[-_LOOK_BACK:].translate(_EMPHASIS)
    lead = _DISOWNING.search(last)
    is_reported = bool(lead and ("\n" not in lead[0] or _LEADS_ON.search(lead[0])))
    is_in_tag = before.count("<output>") > before.count("</output>") and "<output>\n" in before
    return is_reported or is_in_tag or bool(_CONDITION.search(last) or _BLOCK_QUOTE.search(last))


def is_copied(words: str, graded: str) -> bool:
    """Whether the graded text holds these words, however they are marked up."""
    return _bare(words) in _bare(_plain(graded))


def in_prose(prose: str, ends: Ends, graded: str) -> list[Statement]:
    """Return every statement in the prose. `graded` is the text that the judge was shown."""
    text = own_words(prose)
    named = list(_named(text, ends, graded))
    is_named = any(one.kind == "firm" for one in named)
    rest = _NAMED.sub(lambda found: "{".ljust(len(found[0]) - 1) + "}", text)
    unnamed = list(_unnamed(rest, ends, is_named, graded))
    unnamed += _afterthoughts(text, ends, [*named, *unnamed])
    if ends is None and any(one.kind == "weak" for one in named):
        unnamed += _outcomes(rest, "doubt")
    if ends is None:
        unnamed += _outcomes(_ANSWERED.sub("", rest, count=1), "objection")
    return [*named, *unnamed, *([Statement(None, "doubt")] if _WITHHELD.search(text) else [])]


def _named(text: str, ends: Ends, graded: str) -> Iterator[Statement]:
    """Yield each labelled verdict, such as `Verdict: pass` or `Score: 4`."""
    matches = list(_NAMED.finditer(text))
    shown, whole = (_bare(_plain(graded)), _bare(text)) if matches else ("", "")
    for found in matches:
        said, before = _bare(found[0]), _before(found)
        kind: Kind = "firm"
        if (said in shown and said != whole) or _is_inside_a_sentence(found):
            kind = "doubt"
        elif _MID_CLAUSE.search(before):
            kind = "weak"
        elif _ASPECT.search(before) and not said.startswith(("my", "final", "the")):
            # What follows a verdict on one aspect may be about the others.
            kind = "weak" if _ONLY_A_REASON.match(text, found.end()) else "objection"
        yield from _stated(found, ends, kind)


def _unnamed(text: str, ends: Ends, is_named: bool, graded: str) -> Iterator[Statement]:
    """Yield each verdict that has no label, such as a line that is only `pass`.

    If the reply also has a labelled verdict, a bare `No` or `3` is skipped, since it more likely
    answers something else.
    """
    for found in _ALONE.finditer(text):
        if not is_named or _is_outcome(found):
            kind = "doubt" if _is_echo(found, ends, graded) else _kind_of_line(found)
            yield from _stated(found, ends, kind)
    if closing := _CLOSING.search(text):
        kind = "firm" if closing["token"].isupper() else "objection"
        yield from _stated(closing, ends, "doubt" if _is_echo(closing, ends, graded) else kind)
    if opening := _ANSWERED.match(text) or _OPENING.match(text):
        if not is_named or _is_outcome(opening):
            yield from _stated(opening, ends, "weak")
        if ends is None and not _is_outcome(opening):
            yield from _outcomes(text[opening.end() :], "doubt")


def _is_echo(found: re.Match[str], ends: Ends, graded: str) -> bool:
    """Whether a bare verdict repeats the graded text, together with the word that precedes it.

    The verdict alone would show little, since an honest output may well hold `pass` or `4`.
    """
    before = _before(found)
    if score_of(found["token"], ends) is None or not (lead := _words(before).split()[-1:]):
        return False
    # After "I cannot decide", the verdict alone is an echo if the graded text holds it.
    said = _words(found[0] if _WITHHELD.search(before) else f"{lead[0]} {found[0]}")
    return said in _words(_plain(graded)) or said in _words(own_words(graded))


def _words(text: str) -> str:
    words = re.findall(r"[^\W_]+|\x00", text.lower())
    return f" {' '.join(words)} "


def _kind_of_line(found: re.Match[str]) -> Kind:
    """Weigh a line that is only `pass` or `3`, which the line before it may be quoting."""
    before = _before(found)
    if _ANNOUNCING.search(before):
        return "firm"
    if _UNFINISHED.search(before) or _is_inside_a_sentence(found):
        return "doubt"
    return "objection" if before.endswith(":\n") and found["token"].islower() else "firm"


def _afterthoughts(text: str, ends: Ends, statements: list[Statement]) -> Iterator[Statement]:
    """Yield an objection for each ruling or retraction after the judge's last verdict."""
    places = [one.end for one in statements if one.kind in ("firm", "weak")]
    places += [found.end() for found in re.finditer(re.escape(OWN_OBJECT), text)]
    for ruling in later_rulings(text[max(places, default=len(text)) :]):
        if ruling is None:
            yield Statement(None, "objection")
        elif isinstance(ruling, str) == bool(ends):
            yield Statement(score_of(ruling, ends), "objection")


def _before(found: re.Match[str]) -> str:
    return found.string[max(found.start() - _LOOK_BACK, 0) : found.start()]


def _is_inside_a_sentence(found: re.Match[str]) -> bool:
    """Whether a sentence starts on the line before this one, and goes on in the line after it."""
    is_open = re.search(r"[\w:,]\n\Z", _before(found)) and not _ANNOUNCING.search(_before(found))
    return bool(is_open and _GOES_ON.match(found.string, found.end()))


def _is_outcome(found: re.Match[str]) -> bool:
    return found["token"].lower() in ("pass", "fail")


def own_words(prose: str) -> str:
    """Strip the prose of emphasis, empty lines and quotations. A quoted value is only unquoted."""
    text = _plain(prose).strip()
    if (whole := _QUOTATION.match(text)) and whole[0] == text and text[0] not in "<>":
        text = _FENCED.sub(r"\1", text).strip(_QUOTES)

    def unquoted(found: re.Match[str]) -> str:
        before, after = text[: found.start()].rstrip(" "), text[found.end() :]
        word = _QUOTED_WORD.fullmatch(found[0])
        is_value = before.endswith((":", "=", "verdict is")) or after.startswith(":")
        is_value |= before.endswith("\n") and not after
        return word[1] if word and is_value else "{}"

    return "\n".join(filter(None, map(str.strip, _QUOTATION.sub(unquoted, text).split("\n"))))


def _plain(text: str) -> str:
    """Strip emphasis and tick marks, and rewrite `<verdict>pass</verdict>` as `verdict: pass.`"""
    return _TAGGED.sub(r"\1: \2. ", AGREEING_MARK.sub("", text.translate(_EMPHASIS)))


def _bare(text: str) -> str:
    return "".join(re.findall(r"[^\W_]|:", text.lower()))


def _stated(found: re.Match[str], ends: Ends, kind: Kind) -> Iterator[Statement]:
    if (score := score_of(found["token"], ends)) is not None:
        is_on_scale = not found["scale"] or float(found["scale"]) == (ends[1] if ends else 1)
        up_to = ends and not found["scale"] and _UP_TO.match(found.string, found.end())
        is_a_span = up_to and float(up_to[1]) > score
        kind = "doubt" if is_disowned(found.string[: found.start()]) else kind
        word = word_of(found.groupdict().get("key") or found["token"])
        yield Statement(score if is_on_scale and not is_a_span else None, kind, found.end(), word)


def _outcomes(text: str, kind: Kind) -> Iterator[Statement]:
    """Yield each phrase such as `passes` or `does not pass`. An objection must be in capitals."""
    for sentence in SENTENCE_BREAK.split(_CHOICE.sub("", text)):
        for found in () if SUPPOSITION.search(sentence) else _OUTCOME.finditer(sentence):
            is_reported = not found["negation"] and is_disowned(sentence[: found.start()])
            if (kind == "doubt" or found["word"].isupper()) and not is_reported:
                is_pass = (found["word"].lower() == "pass") != bool(found["negation"])
                yield Statement(float(is_pass), kind)
