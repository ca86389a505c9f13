"""Recover the prompt, reply and target of an lm-eval sample from the form it is logged in."""

from __future__ import annotations

import ast
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from evaluation_harness.logs.inputs import chat_messages, with_choices


class SampleText(NamedTuple):
    input: Any
    output: Any
    target: Any
    n_replies: int = 1


def text_of(row: Any, config: Any) -> SampleText:
    """Return a sample's input, output and target. `config` is the task's settings, or empty.

    The raw `resps` are preferred, since `filtered_resps` holds only what a filter picked out.
    """
    requests = _requests(row)
    replies = row.get("resps") or [[reply] for reply in row.get("filtered_resps") or [None]]
    firsts = [own[0] if isinstance(own, list) else own for own in replies]
    if requests and all(isinstance(first, list) for first in firsts):
        return _of_likelihoods(requests, firsts, row, config)
    prompt = chat_messages(requests[0][0]) if requests else row["doc"]
    n_replies = len(replies[0]) if isinstance(replies[0], list) else 1
    return SampleText(prompt, firsts[0] if len(firsts) == 1 else firsts, _target(row), n_replies)


def quote_of(row: Any, given: Any) -> str:
    """Return the document's longest text that its prompt contains, usually the question."""
    prompt = json.dumps(given)
    texts = (text.strip() for text in _texts(row.get("doc")))
    return max((text for text in texts if json.dumps(text)[1:-1] in prompt), key=len, default="")


def _requests(row: Any) -> list[list[Any]]:
    requests = row.get("arguments") or []
    if isinstance(requests, list):
        return requests
    return [_in_order(request) for request in _in_order(requests)]


def _in_order(numbered: dict[str, Any]) -> list[Any]:
    """Return the values of keys such as `arg_2` and `arg_10` by their numbers."""
    return [numbered[key] for key in sorted(numbered, key=lambda key: (len(key), key))]


def _target(row: Any) -> Any:
    """Return a sample's target, decoding a list that lm-eval logged in Python's notation.

    A target that is one of the document's own texts stays text, even if it looks like a list.
    """
    target = row.get("target")
    if not isinstance(target, str) or target[:1] not in "[{" or target in _texts(row.get("doc")):
        return target
    try:
        return json.loads(json.dumps(ast.literal_eval(target)))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return target


def _of_likelihoods(
    requests: list[list[Any]], replies: list[Any], row: Any, config: Any
) -> SampleText:
    """Read a sample in which the model rated continuations instead of writing a reply.

    The likeliest continuation is taken as its answer.
    """
    # Mutual information rates each choice a second time, with no prompt.
    rated = [
        (chat_messages(request[0]), request[1].strip(), float(reply[0]))
        for request, reply in zip(requests, replies, strict=True)
        if request[0] or not requests[0][0]
    ]
    prompts, choices, ratings = map(list, zip(*rated, strict=True))
    target = _target(row)
    if len(rated) == 1:
        is_greedy = str(replies[0][1]) == "True"
        return SampleText(prompts[0], {"logprob": ratings[0], "is_greedy": is_greedy}, target)
    best = ratings.index(max(ratings))
    if any(prompt != prompts[0] for prompt in prompts):
        # The prompts are the choices here, and the target is only the ending that they share.
        place = _right_prompt(row, config, best, len(prompts))
        gold = None if place is None else [prompts[place]]
        return SampleText(with_choices(choices[0], prompts), prompts[best], gold)
    target_is_text = isinstance(_configured(row, config, "doc_to_target"), str)
    by_place = {} if target_is_text else {str(place): text for place, text in enumerate(choices)}
    right = [by_place.get(str(one), one) for one in (target if type(target) is list else [target])]
    return SampleText(with_choices(prompts[0], choices), choices[best], right)


def _right_prompt(row: Any, config: Any, likeliest: int, n_prompts: int) -> int | None:
    """Return the position of the right prompt, where the prompts are the choices, or None.

    A sample does not log this, but the task's `doc_to_text` gives it. Where that is a function, as
    in Winogrande, `acc` tells which of two it is.
    """
    place = _configured(row, config, "doc_to_text")
    if type(place) is int and 0 <= place < n_prompts:
        return place
    if n_prompts == 2 and row.get("acc") in (0, 1):
        return likeliest if row["acc"] else 1 - likeliest
    return None


def _configured(row: Any, config: Any, key: str) -> Any:
    """Return the document's value for a setting of the task, if the setting just names a field."""
    field = config.get(key)
    return row["doc"].get(field) if isinstance(field, str) else None


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _texts(member)
