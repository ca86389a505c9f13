"""The options that a user may give for a new dataset, wherever its items come from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from evaluation_harness.tables.options import Reading

__all__ = ["DatasetOptions", "Reading"]


@dataclass(frozen=True)
class DatasetOptions:
    fieldset: str | None = None
    fields: tuple[str, ...] = ()
    public_fields: tuple[str, ...] = ()
    tags: Mapping[str, str] = field(default_factory=dict)
    hide_text: bool = False
    group_by: str | None = None
    description: str = ""
    date_format: str | None = None

    @property
    def named_fields(self) -> list[str]:
        """The fields that the items must have."""
        return [*self.fields, *self.public_fields, *filter(None, [self.group_by])]
