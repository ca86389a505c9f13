"""The built-in rubrics that a judge's `preset` selects.

Scores and validations are keyed by this wording, so a golden test freezes it.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

from evaluation_harness.store.measures import Ends

Preset = Literal["correctness", "faithfulness", "relevance"]
DEFAULT_CONTEXT = "artifacts.context"


class _Wording(NamedTuple):
    criterion: str
    best: str
    worst: str
    """Like `best`, a clause that follows the words `an output that`."""
    material: str = ""


_WORDINGS: dict[Preset, _Wording] = {
    "correctness": _Wording(
        "Grade correctness: whether an output gives the same answer to the input as the reference "
        "does. Take the reference to be right, even where you would have answered otherwise. If it "
        "lists alternatives, each after `or:`, any one of them is enough. Wording, format and "
        "length do not matter, and neither does added detail that leaves the answer as it is. "
        "Contradicting the reference, leaving out a part of it that the input asks for, offering "
        "several answers without choosing one, and declining where the reference answers are all "
        "faults.",
        best="gives the reference's answer with none of these faults",
        worst="gives another answer or none",
        material="The reference:\n<expected>\n{expected}\n</expected>",
    ),
    "faithfulness": _Wording(
        "Grade faithfulness: whether the context supports what an output claims. Take its claims "
        "one at a time, with their names, numbers and dates. A claim is supported if the context "
        "states it or it plainly follows from the context. A claim that the context contradicts or "
        "does not mention is unsupported, even if you know it to be true. Greetings, questions, "
        "repeating the input and saying that the context lacks the answer are not claims. Whether "
        "the output is helpful or complete does not matter.",
        best="makes no unsupported claim",
        worst="rests wholly on unsupported claims",
        material="The context:\n<context>\n{CONTEXT}\n</context>",
    ),
    "relevance": _Wording(
        "Grade relevance: whether an output addresses what the input asks. Whether it is true does "
        "not matter, and length earns nothing. Answering a different question, passing over a part "
        "of the request, evading or declining it, and burying the answer in unrelated matter are "
        "all faults. Asking for a detail without which the request cannot be met is not a fault.",
        best="addresses the whole request with none of these faults",
        worst="addresses none of the request",
    ),
}


def preset_rubric(preset: Preset, context: str, ends: Ends | None, *, compares: bool) -> str:
    """Return the text of a preset's rubric.

    `context` is the name of the placeholder for what was retrieved, and `ends` is the judge's
    range.
    """
    wording = _WORDINGS[preset]
    if compares:
        scale = f"The better answer is the one that comes closer to an output that {wording.best}."
    elif ends:
        scale = (
            f"Give {ends[1]:g} to an output that {wording.best}, and {ends[0]:g} to one that "
            f"{wording.worst}. Score any other between them, by how much its faults matter."
        )
    else:
        scale = f"Pass an output that {wording.best}. Fail any other."
    material = wording.material.replace("CONTEXT", context)
    return "\n\n".join(filter(None, [wording.criterion, scale, material]))
