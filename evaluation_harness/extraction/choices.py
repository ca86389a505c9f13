"""Find the letter that a reply to a multiple-choice question settles on (`extract: choice`)."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

from evaluation_harness.extraction.revising import REVISION

_MARKUP = re.compile(r"\\(?:text|textbf|mathbf|mathrm)\b|\\[()\[\]]|[*_`$]")
_OPEN, _CLOSE = r"""[\s("'“‘\[{（]*+""", r"""[\s)"'”’\]}）]*+"""
_ALONE = re.compile(rf"{_OPEN}([A-Za-z]){_CLOSE}[.:!。]?\s*")
# `A` and `I` before a word are mostly the article and the pronoun.
_NOT_A_WORD = r"""(?!A \s+ (?!(?:is|was|because|since|as|or|and|for|seems|would)\b) [a-z\d]
                   |I \s+ (?!(?:is|because|or)\b) [a-z])"""
_CAPITAL = (
    rf"(?<![A-Za-z\d°/&-]) (?<!\w[.'’]) {_NOT_A_WORD} [A-Z] (?![A-Za-z\d+\#&]|[-.'’][A-Za-z])"
)
_SMALL = r"(?<=[(\[{])[a-z](?=[)\]}]) | (?<![\w'’])[a-z](?=\.?[ \t]*(?:\n|\Z))"
_LETTER = rf"(?P<letter>{_CAPITAL}|{_SMALL})"
_NOUN = r"(?i:option|choice|letter)"
_HEDGE = rf"(?P<hedge>{_CLOSE} (?:or\b|and\b|/|&|,) {_OPEN} (?:{_NOUN}\s)? {_CAPITAL} (?!\s+is\b))?"
_DENIAL = r"(?i:(?<!wrong\s)(?<!incorrect\s)(?<!not\s)(?<!n['’]t\s))"
_STATING = rf"""
    (?: {_DENIAL} (?i:\banswer\b) {_CLOSE}
        (?i:is(?:\sactually)?\b|would\sbe|must\sbe|should\sbe|[:=>：-]) \s*+:?
      | (?i:\b(?:correct|right|best|final)\s) {_NOUN} \s*+ (?i:is\b|:) :?
      | {_DENIAL} (?i:\b(?:choose|pick|select|go\swith)\b)
      | \\boxed | 答案\s*+[是为:：]
    ) {_OPEN} (?:{_NOUN}{_OPEN})?"""
_RIGHT = rf"{_CLOSE} (?:is|would\sbe)\s (?:the\s)? (?:correct|right|best|answer)\b"
_STATED = re.compile(f"{_STATING} {_LETTER} {_HEDGE}", re.VERBOSE)
_IMPLIED = [
    re.compile(pattern, re.VERBOSE)
    for pattern in (
        f"{_LETTER} {_RIGHT} (?P<hedge>)",
        rf"""(?i:\b(?:actually|no|correction|sorry|but(?=\sit)) [,.:!—\s]{{1,4}}
        (?:it(?:['’]s|\sis|\s(?:must|should)\sbe)\s)? | \bI\smeant\s)
        \(? {_LETTER} {_HEDGE} (?=\)?(?:[.!]|\Z|,?\s(?:since|because|not)\b))""",
    )
]
_OPENING = re.compile(
    r"\(?(?P<letter>[A-Z])(?P<hedge>)(?=[).]\s| *\n|,? because)(?!\W+(?i:is |wrong|incorrect))"
)
# An answer that the reply puts in someone else's mouth.
_MENTIONED = re.compile(
    rf"""(?i:\b(?: tempt(?:ed|ing)(?:\sto)? | mistakenly | wrongly | incorrectly | naive | intuitive
      | (?:mistake|error|misconception|trap)\s(?:is|would\sbe)(?:\sto)? | (?<!most\s)common
      | popular | (?:many|some|students|people|others)(?:\s(?:who|often|would|will|might|may))?
      | (?:you|one)\s(?:might|may) | (?:at\sfirst|initially),?\sI | I\sinitially )
    (?:\s(?:think|thought|believe|assume|say|guess|conclude|argue)(?:\sthat)?(?:\sthe)?
      (?:\s(?:correct|right|best))?)? \s)
    (?: {_STATING} {_CAPITAL} | (?<=[tkey]\s) (?<!some\s) (?:{_NOUN}\s)? {_CAPITAL} {_RIGHT} )""",
    re.VERBOSE,
)
_FLAGS = re.IGNORECASE | re.VERBOSE
_CLAUSE_BREAK = re.compile(r"[.!?;](?:\s|$) | (?<![:\n])\n | ,\ (?=but\b)", _FLAGS)
_ONLY_IF = re.compile(rf"{_CLOSE} only\ (?:if|when|for|in|at|under|with)\b", _FLAGS)
_UNREAL = re.compile(
    r"\bif\b.*\b(?:were|had|was|asked)\b | ^\W*(?:had|were)\b | \b(?:without|otherwise)\b", _FLAGS
)
_CONDITION = re.compile(r"\b(?:if|when|unless|whether|assuming|suppose|maybe|perhaps)\b", _FLAGS)
_FIRM = re.compile(
    r"""\\boxed | ^\W*answer\W*[:>] | \bfinal\ (?:answer|option|choice)
    | ^\W*(?:(?:but|however|so|thus|therefore),?\ )?(?:the\ )?correct\ (?:answer|option|choice)""",
    _FLAGS,
)
_CONCLUDING = re.compile(r"\b(?:so|thus|therefore|hence),?\ (?:the\ |my\ |I\ |we\ )?\Z", _FLAGS)
_CONTRAST = re.compile(r"\W*(?:but|however)\b", _FLAGS)
_REACH = 200
_LISTED = re.compile(r"^[ \t]*(?:- )?\(?([A-Z])(?:[).:](?!\w)| *$)", re.MULTILINE)
_ANY = re.compile(_CAPITAL, re.VERBOSE)
_RULED_OUT = re.compile(
    rf"""(?:\b[Nn]ot|n['’]t) {_OPEN} {_CAPITAL}
       | {_CAPITAL} {_CLOSE} is\s?(?:wrong|incorrect|not|n['’]t)""",
    re.VERBOSE,
)

_Kind = Literal["firm", "concluding", "plain", "implied", "supposed", "imagined"]
"""How firmly a reply states a letter.

- firm: `Answer: B`
- concluding: `so the answer is B`
- plain: `the answer is B`
- implied: `B is correct`
- supposed: `if x is 0, the answer is B`
- imagined: `if x were 0, the answer would be B`
"""


def choice_in(text: str) -> str:
    """Return the chosen letter as a capital. Raise LookupError unless there is exactly one."""
    text = _MARKUP.sub("", text).strip()
    if alone := _ALONE.fullmatch(text):
        return alone[1].upper()
    text = _MENTIONED.sub("~", text)
    letters = _settled_on(text) or set(
        _LISTED.findall(text) if _LISTED.match(text) else _ANY.findall(_RULED_OUT.sub(" ", text))
    )
    if len(letters) != 1:
        raise LookupError("no single choice")
    return str(letters.pop())


def _settled_on(text: str) -> set[str]:
    """Return the letters that stand at the end of the reply.

    Each statement in turn replaces the earlier letters, is added to them, or is ignored.
    """
    letters: set[str] = set()
    is_stated, done = False, 0
    for found, kind, lead in _statements(text):
        between = text[done : found.start("letter")]
        is_revised = REVISION.search(between) or "actually" in found[0]
        if kind in ("implied", "supposed"):
            replaces = kind == "implied" and bool(is_revised)
            if is_stated and not (is_revised or (kind == "supposed" and _CONTRAST.match(lead))):
                continue
        else:
            concludes = kind == "concluding" and not _CONDITION.search(between)
            replaces = bool(kind == "firm" or is_revised or concludes or not is_stated)
        own = {found["letter"].upper(), *["another"] * bool(found["hedge"])}
        letters = own if replaces else letters | own
        is_stated = kind not in ("implied", "supposed") and not found["hedge"]
        done = found.end()
    return letters


def _statements(text: str) -> Iterator[tuple[re.Match[str], _Kind, str]]:
    """Yield each statement of a letter, with its kind and the words before it in its clause.

    They come in the order of the text, and imagined ones are skipped.
    """
    if (opening := _OPENING.match(text)) and set(_LISTED.findall(text)) <= {opening["letter"]}:
        yield opening, "firm" if text.split("\n")[0].strip("(). ") == opening[1] else "implied", ""
    done = 0
    matches = (found for pattern in (_STATED, *_IMPLIED) for found in pattern.finditer(text))
    for found in sorted(matches, key=re.Match.start):
        lead = _CLAUSE_BREAK.split(text[max(done, found.start() - _REACH) : found.start()])[-1]
        rest = _CLAUSE_BREAK.split(text[found.end() : found.end() + _REACH], maxsplit=1)[0]
        if (kind := _kind_of(found, lead, rest)) != "imagined":
            yield found, kind, lead
        done = found.end()


def _kind_of(found: re.Match[str], lead: str, rest: str) -> _Kind:
    would = "would" in found[0]
    if _ONLY_IF.match(rest) or (would and _UNREAL.search(f"{lead} {rest}")):
        return "imagined"
    concludes = not would and _CONCLUDING.search(lead)
    is_marked = found[0].startswith("\\boxed") or ":" in found[0]
    if _CONDITION.match(rest.lstrip(" )}")) or (
        _CONDITION.search(lead) and not (concludes or is_marked)
    ):
        return "supposed"
    if found.re is not _STATED:
        return "supposed" if would else "implied"
    if not would and _FIRM.search(lead + found[0]):
        return "firm"
    return "concluding" if concludes else "plain"
