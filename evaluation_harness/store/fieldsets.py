"""The model of `data/fields/<name>.yaml`: the types of items' fields, and which are public."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import model_validator

from evaluation_harness.store.authored import AuthoredFolder
from evaluation_harness.store.yamlfile import Authored

FieldType = Literal["text", "number", "integer", "boolean", "date", "url", "choice"]


class FieldSpec(Authored):
    """One field's type, and whether its values may be published."""

    type: FieldType = "text"
    values: tuple[str, ...] = ()
    """The values that a `choice` may take."""
    public: bool = False
    description: str = ""

    @model_validator(mode="after")
    def _values_go_with_choice(self) -> Self:
        if (self.type == "choice") != bool(self.values):
            raise ValueError("a `choice` needs `values`, and no other type takes them")
        return self


class FieldSet(Authored):
    """Declares the fields that a dataset's items carry."""

    description: str = ""
    fields: dict[str, FieldSpec]


FIELDSETS = AuthoredFolder("field set", "fields", FieldSet)
