"""Parse a judge's reply to find which of two answers it chose.

A reply gets a score only if it holds exactly one verdict of the judge's own.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from evaluation_harness.reasoning import split_reasoning
from evaluation_harness.scoring.replies import Fields, Reading, pieces_of, reasons_of, unspaced
from evaluation_harness.scoring.retractions import SUPPOSITION, later_rulings
from evaluation_harness.scoring.statements import OWN_OBJECT, is_disowned, own_words
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.preference_measure import LOSS, TIE, WIN

_SCORES = {"a": WIN, "first": WIN, "b": LOSS, "second": LOSS}
_SCORES |= dict.fromkeys(("tie", "tied", "draw", "equal"), TIE)
_KEYS = ("verdict", "winner", "better", "preferred", "preference", "choice", "result", "answer")

_FLAGS = re.IGNORECASE | re.MULTILINE
_NOUN = r"(?:answer|response|output|option|assistant|candidate)"
_CHOICE = (
    rf"(?:the |an? (?=tie|draw))?(?:{_NOUN} ?)?\(?(?P<choice>{'|'.join(_SCORES)})\b\)?"
    rf"(?: (?:{_NOUN}|one))?"
)
_WINS = r" (?:is (?:clearly |slightly |much )?(?:the )?(?:better|best|winner|preferred)|wins)\b"
# A choice must end its clause, so `A or B`, `A, B or tie` and `a good answer` choose nothing.
_END = (
    r"(?= *$|[.,;:!](?:\s|$)| +[-–—(]| +(?:because|since|as)\b)"
    rf"(?![ ,(–—-]+(?:or\b|not really|(?:{'|'.join(_SCORES)})(?:$|[.,]| or\b)))"
)
_NAME = rf"(?:verdict|winner|choice|preference|decision|(?:better|best|preferred|final) {_NOUN})"
_BRACKETED = re.compile(r"\[\[\s*(a|b|tie)\s*\]\]", re.IGNORECASE)
_WHOLE = re.compile(rf"{_CHOICE}(?:{_WINS})?[.!]?", _FLAGS)
_STATED = [
    re.compile(pattern, _FLAGS)
    for pattern in (
        rf"\b{_NAME}(?: is:?| ?[:=])\s*{_CHOICE}(?:{_WINS})?{_END}",
        rf"(?:\A|^(?=.*\Z)){_CHOICE}[.!]?$",
        rf"\A{_CHOICE}(?=\. |,? because\b| [-–—] )",
        rf"(?:^|(?<=[.!] ))(?:(?:so|overall|therefore),? )?{_CHOICE}{_WINS}(?: overall)?{_END}",
        rf"\b(?:I (?:prefer|choose|pick)|it(?:'s| is)(?= a (?:tie|draw))) {_CHOICE}{_END}",
    )
]
_CORRECTION = re.compile(rf"\b(?:actually|correction|I meant|make that)[,:]? {_CHOICE}", _FLAGS)
_WINNER = re.compile(rf"\b{_CHOICE}(?:{_WINS}| is (?:correct|right))(?= *$|[.;!])", _FLAGS)
# What follows a letter that only names the answer being discussed.
_REMARK = re.compile(
    r"""[\ \n.,:;(–—-]+ (?:(?:it|this|which)\ )?(?:is\ )?
      (?:incorrect|wrong|false|worse|bad|poor|inaccurate|fail(?:s|ed)?|los(?:es|er|t)
        |not\ (?:correct|right|better)) (?:\ *$|[.,;:!)]|\ (?:because|since|so|and|but)\b)
    | ,[^,.\n]+,\ (?:is|was|has|does|did|fails|gets|gives|misses|lacks|omits|loses)(?:n't)?\b
    """,
    _FLAGS | re.VERBOSE,
)
_LIST_OF_BOTH = re.compile(
    rf" ?(?P<mark>[.:(–—-])[^\n]+?[\n;,.] ?(?:- )?(?:{_NOUN} )?(?-i:[AB]) ?(?P=mark) ?\S", _FLAGS
)
_HEADING = re.compile(rf"^(?:- )?{_CHOICE}(?:[.:]?\n|[.:] | [-–—(] ?)(?=\S)", _FLAGS)


def read_choice(reply: str, graded: str = "") -> Reading:
    """Return answer A's score and the judge's reason. Without one clear verdict, the score is None.

    `graded` is the text that the judge was shown. A verdict copied from it is not the judge's. The
    exception is a reply that consists of the verdict alone: there are only three possible verdicts,
    so an answer could contain them all.
    """
    answer = split_reasoning(reply)[1].strip()
    pieces = list(pieces_of(answer))
    if any(piece.fields is None for piece in pieces):
        return Reading(None, answer)
    is_alone = len(pieces) == 2 and not re.sub(r"```(json)?|\s", "", "".join(p[0] for p in pieces))
    shown = unspaced(graded) if "{" in graded else ""
    scores: list[float | None] = []
    reasons, prose = [], ""
    for before, written, fields in pieces:
        prose += before
        if fields:
            is_copy = unspaced(written) in shown and not (is_alone and len(fields) == 1)
            is_own = not is_copy and not is_disowned(before)
            own = _in_object(fields) if is_own else []
            scores += own
            reasons += reasons_of(fields) if is_own else []
            prose += f"\n{OWN_OBJECT}\n" if own else "\n{}\n"
    scores += _in_prose(prose, graded)
    return Reading(scores[0] if len(set(scores)) == 1 else None, next(iter(reasons), answer))


def _in_object(fields: Fields) -> list[float | None]:
    """Return the score of each verdict in a JSON object.

    An unreadable `verdict` key, which is the one asked for, gives None. Other keys that hold no
    verdict are ignored.
    """
    found = {key: _WHOLE.fullmatch(own_words(value_text(fields[key]))) for key in fields}
    return [
        _score(choice) if (choice := found[key]) else None
        for key in _KEYS
        if key in found and (found[key] or key == "verdict")
    ]


def _in_prose(prose: str, graded: str) -> Iterator[float | None]:
    """Yield the score of each verdict that the judge states in prose, or None for a spoiled one."""
    text, shown = own_words(_named(prose)), _words(_named(graded))
    ends = [found.end() for found in re.finditer(re.escape(OWN_OBJECT), text)]
    for found in (one for pattern in _STATED for one in pattern.finditer(text)):
        if _opens_a_section(found):
            continue
        said, before = _words(found[0]), text[: found.start()]
        # Most texts hold the word `a`, so a bare verdict is a copy only of a line like it.
        is_bare = len(said.split()) == 1
        is_copy = said in map(_words, graded.splitlines()) if is_bare else said in shown
        is_supposed = SUPPOSITION.search(re.split(r"[.!?\n]", before)[-1])
        if said == _words(text) or not (is_copy or is_supposed or is_disowned(before)):
            ends.append(found.end())
            yield None if _is_a_heading(found) else _score(found)
    after = text[max(ends, default=len(text)) :]
    yield from map(_score, _CORRECTION.finditer(after))
    for found in _WINNER.finditer(after):
        before = after[: found.start()]
        is_supposed = SUPPOSITION.search(re.split(r"[.!?\n]", before)[-1])
        if not (_words(found[0]) in shown or is_supposed or is_disowned(before)):
            yield _score(found)
    if None in later_rulings(after):
        yield None


def _opens_a_section(found: re.Match[str]) -> bool:
    """Whether the match heads remarks on one answer, and a later line heads those on the other."""
    text = found.string
    own = _HEADING.match(text, text.rfind("\n", 0, found.start("choice")) + 1)
    other = own and _HEADING.search(text, own.end())
    if not (own and other) or other.start() == own.end():
        return False
    return {_score(own), _score(other)} == {WIN, LOSS}


def _is_a_heading(found: re.Match[str]) -> bool:
    """Whether the choice only introduces a remark, like A in `Verdict: A - wrong; B - correct`."""
    rest = found.string[found.end() :]
    return _score(found) != TIE and bool(_REMARK.match(rest) or _LIST_OF_BOTH.match(rest))


def _score(found: re.Match[str]) -> float:
    return _SCORES[found["choice"].lower()]


def _named(text: str) -> str:
    """Rewrite `[[A]]` as `verdict: A.`"""
    return _BRACKETED.sub(r"verdict: \1.", text)


def _words(text: str) -> str:
    """Return the text's words with a space around each, so that `in` matches only whole words."""
    words = re.findall(r"[^\W_]+", text.replace("\\n", " ").lower())
    return f" {' '.join(words)} "
