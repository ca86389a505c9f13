"""`Result`, which a callable returns when it has more to report than its output."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Result:
    """An output together with its cost, artifacts and transcript.

    Leave out whatever is unknown. A missing figure is never taken to be zero.
    """

    output: object = None
    """The system's answer. Without one, the transcript's last assistant text is the output."""
    _: KW_ONLY
    cost_usd: float | None = None
    tokens_in: int | None = None
    tokens_out: int | None = None
    artifacts: Mapping[str, object] | None = None
    """Anything that a measure may want beside the output, such as the retrieved context."""
    transcript: object = None
    """The conversation behind the output, as messages in OpenAI, Anthropic or LangChain format."""
