"""Detect when a judge takes its verdict back later in the same reply.

Reasons often say that a test fails or that a part passes. So only a ruling on the whole answer
counts here, or words with which a writer changes their mind.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

SUPPOSITION = re.compile(r"\b(?:if|unless|otherwise|stricter)\b", re.IGNORECASE)
SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s|(?<!:)\n")

_FLAGS = re.IGNORECASE | re.VERBOSE
_CLAUSE = r"(?:^\W*|[,;:—–-]\ ?|\b(?:so|thus|therefore|hence|overall|but|yet|actually|think)\ )"
_CHANGE_OF_MIND = re.compile(
    rf"""(?:^\W*|\b(?:but|no|oh|hmm|actually),?\ )
      (?:(?:wait|hold\ on|oops|scratch\ that)(?:[,.!:…—]|\ [-–]|\ (?:the|I|no)\b|$)
      | actually,?\ no[,.!])
    | {_CLAUSE}(?:(?:up)?on\ (?:further\ )?(?:reflection|second\ thoughts?)
      | I\ (?:made\ (?:a\ mistake|an\ error)|was\ (?:wrong|mistaken)|misread|retract
        |take\ (?:that|it|this)\ back))\b
    | \b(?:ignore|disregard|revis(?:e|ing)|chang(?:e|ed|ing))\ my\ (?:\w+\ )?(?:mind|verdict|score)
    """,
    _FLAGS,
)
# Words that show that the verdict was only a heading, as in `Pass - not met` and `Fail: none`.
_DENIAL = re.compile(
    r"""\ *[-–—:(,]\ *
    (?: (?P<unmet>(?:\w+\ ){0,3}not\ (?:met|satisfied|achieved|reached|earned))
      | no | none | n/a | not\ applicable ) \)? (?:[.!\n]|$)""",
    _FLAGS,
)

_ANSWER = r"(?:it|this|that|the\ (?:answer|output|response|submission))"
_ADVERB = r"(?:\ (?:actually|really|clearly|therefore|still|ultimately))?"
_NOT = r"(?P<negation>\ ?not|n't)?"
_ENDS = r"""(?:\ (?:overall|instead|after\ all|the\ (?:rubric|requirements?|criteri(?:a|on))))?
    (?:[.!]?$ | ,?\ (?:because|since|as\ the)\b | ,\ (?:not|sorry))"""
_VALUE = r"\ (?:an?\ )?(?P<word>pass|fail|[0-9]+(?:[.,][0-9]+)?)(?:e?s|ed|ure|/[0-9]+)?"
_RULINGS = [
    re.compile(pattern, _FLAGS)
    for pattern in (
        # This is a fail. Overall it fails. It should not pass.
        rf"""{_CLAUSE}{_ANSWER}{_ADVERB}(?:'s|\ (?:is|does|should|must|can|has\ to|deserves))?
        {_NOT}{_ADVERB}(?:\ be(?:\ (?:marked|graded)(?:\ as)?)?)?(?!\ [0-9]){_VALUE}{_ENDS}""",
        # I fail it. I cannot pass this.
        rf"""{_CLAUSE}I(?:'d|'ll|\ (?:must|will|would|have\ to|can|do))?{_NOT}
        \ (?P<word>pass|fail)\ {_ANSWER}\b""",
        # The verdict should be fail. I would give it a 2.
        rf"""(?:\b(?:verdict|grade|score|rating)\ (?:should|must){_NOT}\ (?:be|have\ been)
        | \b(?:(?:correct|right|real)\ verdict|(?:my|so\ the)\ final\ answer)\ is | \bI\ meant
        | ^(?:actually|correction|sorry|hmm)\b.*\ (?:should|must)(?=\ [pf])
        | \b(?:give|rate|score|mark|make|chang(?:e|ing))\ (?:it|this|that)(?:\ as|\ to)?
        ){_VALUE}{_ENDS}""",
        # Correction: fail. Actually, the answer is wrong.
        rf"""^\W*(?:correction|actually|edit|update)[:,]\s
        (?:{_ANSWER}(?:'s|\ is){_NOT}\ )?(?P<word>pass|fail|(?:in)?correct|wrong|right){_ENDS}""",
        r"^\W*(?:correction|actually|edit|update)[:,]\ (?:score\ )?(?P<word>[0-9])(?:/[0-9]+)?\.?$",
    )
]
_OUTCOMES = {"pass": True, "correct": True, "right": True}
_OUTCOMES |= {"fail": False, "incorrect": False, "wrong": False}


def later_rulings(after: str) -> Iterator[bool | str | None]:
    """Yield each ruling in the text after a verdict: a bool for pass, or a number as written.

    None stands for a verdict that is taken back with nothing in its place.
    """
    if denial := _DENIAL.match(after):
        yield False if denial["unmet"] else None
    for sentence in SENTENCE_BREAK.split(after):
        if _CHANGE_OF_MIND.search(sentence):
            yield None
        if SUPPOSITION.search(sentence):
            continue
        for found in filter(None, (ruling.search(sentence) for ruling in _RULINGS)):
            word, is_negated = found["word"].lower(), bool(found.groupdict().get("negation"))
            yield _OUTCOMES[word] != is_negated if word in _OUTCOMES else word
