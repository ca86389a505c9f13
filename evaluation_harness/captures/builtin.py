"""What the built-in importers share, and tell a capture beyond their records."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BeforeValidator, JsonValue, ValidationError

from evaluation_harness.captures.contract import Record
from evaluation_harness.errors import EvhError
from evaluation_harness.store.hashing import sample_position
from evaluation_harness.store.yamlfile import Authored
from evaluation_harness.text.spelling import suggest

Several = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
"""A key of a query that takes one text, or a list."""


class Query(Authored):
    since: JsonValue = None
    until: JsonValue = None


Q = TypeVar("Q", bound=Query)


class BuiltIn:
    can_spread: ClassVar[bool] = False
    """It can share its files out to the cluster that `options["scheduler"]` names."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options = options
        sample = options.get("sample")
        self.rate: float = sample["rate"] if sample else 1.0
        self.position = sample_position(sample["seed"] if sample else 0)
        self.n_unsampled = 0
        """Records that were read, and left out by the sample's rule."""
        self.place: tuple[str, int | None] = ("", None)
        """The file and line of the record that was yielded last."""
        self.warnings: list[str] = []

    def records(self, query: dict[str, Any]) -> Iterator[Record | Mapping[str, Any]]:
        raise NotImplementedError

    def reads_files(self, query: dict[str, Any]) -> bool:
        """Whether it reads everything whatever the window, so late records cost little to find."""
        return False

    def draws(self, record_id: str) -> bool:
        is_drawn = self.position(record_id) < self.rate
        self.n_unsampled += not is_drawn
        return is_drawn


def read_query(query: Mapping[str, Any], model: type[Q]) -> Q:
    try:
        return model.model_validate(query)
    except ValidationError as error:
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        key = str(fault["loc"][0])
        if fault["type"] == "extra_forbidden":
            hint = suggest(key, model.model_fields)
            raise EvhError(f"the query has an unknown key `{key}`", hint) from None
        if fault["type"] == "missing":
            raise EvhError(f"the query has no `{key}`", "Add it.") from None
        raise EvhError(f"the query's `{key}` is wrong: {fault['msg']}", "Correct it.") from None
