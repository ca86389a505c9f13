"""The `contains` measure, which looks for a piece of text in the output."""

from __future__ import annotations

from typing import ClassVar, Literal

from pydantic import JsonValue

from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.compare import contains, contains_normalized
from evaluation_harness.scoring.measure import PassFail, Settings
from evaluation_harness.store.conditions import value_text


class Contains(PassFail):
    """Passes if the output contains `value` or, if that is not set, an accepted label."""

    type: Literal["contains"]
    value: str | None = None
    ignore_case: bool = False
    normalize: bool = False
    """Ignore case, punctuation, articles and spaces."""
    whole_words: bool = False
    """Match whole words only, so that `cat` is not found in `category`."""

    settings_quote_items: ClassVar[bool] = True

    @property
    def may_read_reference(self) -> bool:
        return self.value is None

    def lenient_settings(self) -> list[Settings]:
        return [{"ignore_case": True}, {"normalize": True}, *super().lenient_settings()]

    def score(self, case: Case) -> float:
        wanted = self.accepted(case) if self.value is None else (self.value,)
        output, whole = case.output, self.whole_words
        if self.value is None and not _is_blank(output):
            # A label's part may be empty or null, and every text holds that.
            wanted = [part for part in wanted if not _is_blank(part)]
        if self.normalize:
            return float(any(contains_normalized(output, part, whole) for part in wanted))
        return float(any(contains(output, part, self.ignore_case, whole) for part in wanted))


def _is_blank(value: JsonValue) -> bool:
    return not value_text(value).strip()
