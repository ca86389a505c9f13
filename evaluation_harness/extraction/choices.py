"""Finding the letter that a reply to a multiple-choice question settles on."""

from __future__ import annotations

import re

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
_STATED = re.compile(
    rf"""
    (?: {_DENIAL} (?i:\banswer\b) {_CLOSE} (?i:is\b|would\sbe|must\sbe|should\sbe|[:=>：-]) \s*+:?
      | (?i:\b(?:correct|right|best|final)\s) {_NOUN} \s*+ (?i:is\b|:) :?
      | {_DENIAL} (?i:\b(?:choose|pick|select|go\swith)\b)
      | \\boxed | 答案\s*+[是为:：]
    ) {_OPEN} (?:{_NOUN}{_OPEN})? {_LETTER} {_HEDGE}
    """,
    re.VERBOSE,
)
_CALLED_RIGHT = re.compile(
    rf"{_LETTER} {_CLOSE} is\s (?:the\s)? (?:correct|right|best|answer)\b", re.VERBOSE
)
_LISTED = re.compile(r"^[ \t]*(?:- )?\(?([A-Z])[).:](?!\w)", re.MULTILINE)
_ANY = re.compile(_CAPITAL, re.VERBOSE)
_RULED_OUT = re.compile(
    rf"""(?:\b[Nn]ot|n['’]t) {_OPEN} {_CAPITAL}
       | {_CAPITAL} {_CLOSE} is\s?(?:wrong|incorrect|not|n['’]t)""",
    re.VERBOSE,
)


def choice_in(text: str) -> str:
    """The letter, as a capital. Raises LookupError unless the reply names exactly one."""
    text = _MARKUP.sub("", text).strip()
    if alone := _ALONE.fullmatch(text):
        return alone[1].upper()
    if statements := list(_STATED.finditer(text)):
        last = statements[-1]
        letters = set() if last["hedge"] else {last["letter"]}
    elif called_right := set(_CALLED_RIGHT.findall(text)):
        letters = called_right
    elif _LISTED.match(text):
        letters = set(_LISTED.findall(text))
    else:
        letters = set(_ANY.findall(_RULED_OUT.sub(" ", text)))
    if len(letters) != 1:
        raise LookupError("no single choice")
    return str(letters.pop()).upper()
