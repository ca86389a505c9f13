"""Filter transcripts for the public, by the category of text that each part belongs to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

from pydantic import JsonValue

from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.conversations import count_given
from evaluation_harness.store.rows import OutputRow
from evaluation_harness.store.runs import Run
from evaluation_harness.store.transcripts import INSTRUCTING_ROLES, Message, Transcript, text_of
from evaluation_harness.views.privacy.quoting import leaves_of, readings_of
from evaluation_harness.views.privacy.wall import NOTICE, Wall


class TranscriptRules:
    """Decides what the public sees of a run's transcripts, if `TRANSCRIPT_NEEDS` are allowed."""

    def __init__(self, *, shows_settings: bool, shows_span_names: bool, wall: Wall | None) -> None:
        self._shows_settings, self._shows_span_names = shows_settings, shows_span_names
        self._wall = wall
        # A run's transcripts mostly share one long system message.
        self._is_stopped = cache(lambda text: bool(wall and wall.stops_settings(text)))

    def published(self, transcript: Transcript, chat_input: JsonValue) -> Transcript:
        """Return the transcript with the parts that the public may not see withheld.

        `chat_input` is the item's input if a chat arm put it into a prompt of its own, and None
        otherwise.
        """
        if chat_input is None:
            return [self._message(message, None) for message in transcript]
        n_given, asked = count_given(transcript, chat_input), value_text(chat_input)
        return [
            self._message(m, None if at < n_given else asked) for at, m in enumerate(transcript)
        ]

    def _message(self, message: Message, chat_input: str | None) -> Message:
        role = message["role"]
        is_prompt = role == "user" and chat_input is not None and message["content"] != chat_input
        if (is_prompt or role in INSTRUCTING_ROLES) and not self._may_show_setting(message):
            return {"role": role, "withheld": "system_config"}
        if "span_name" in message and not self._shows_span_names:
            message = {**message, "span_name": {"withheld": "span_names"}}
        if self._wall is None:
            return message
        cleared: Message = self._wall.cleared(message)
        # A streamed reply comes in parts, of which none need hold a whole item.
        if isinstance(cleared["content"], list) and cleared["content"][1:]:
            wholes = self._wall.cleared([text_of(cleared, between) for between in ("", " ")])
            return {**cleared, "content": NOTICE} if NOTICE in wholes else cleared
        return cleared

    def _may_show_setting(self, message: Message) -> bool:
        texts = (text for key, part in message.items() if key != "role" for text in leaves_of(part))
        return self._shows_settings and not any(map(self._is_stopped, texts))


def texts_of_answer(run: Run, row: OutputRow) -> Iterator[str]:
    """Yield the texts of an answer that are about its item.

    An arm's own prompts are left out, because they are the same for every item.
    """
    yield from leaves_of(row.get("output"))
    for message in () if run.is_chat else row.get("transcript", ()):
        if message["role"] not in INSTRUCTING_ROLES:
            for text in leaves_of(message):
                yield from readings_of(text)


def shared_instructions(rows: Sequence[OutputRow]) -> set[str]:
    """Return the system messages in all of a run's conversations, which identify no item."""
    rows = [row for row in rows if "transcript" in row]
    if len({row["item"] for row in rows}) < 2:
        return set()
    each = (
        {text_of(one) for one in row["transcript"] if one["role"] in INSTRUCTING_ROLES}
        for row in rows
    )
    return set.intersection(*each)
