"""The base class and query parsing that the built-in importers share.

Besides its records, a built-in importer gives the capture its warnings, the number of records that
it sampled out, and the file and line that it is reading.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BeforeValidator, JsonValue, ValidationError

from evaluation_harness.captures.contract import Record
from evaluation_harness.errors import EvhError
from evaluation_harness.store.hashing import sample_test
from evaluation_harness.store.yamlfile import Authored
from evaluation_harness.text.spelling import suggest

Several = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
"""The type of a query key that takes either one string or a list of strings."""


class Query(Authored):
    """The keys that every built-in importer's query accepts: the ends of the time window."""

    since: JsonValue = None
    until: JsonValue = None


Q = TypeVar("Q", bound=Query)


class BuiltIn:
    """The base class of the importers that ship with evh."""

    can_spread: ClassVar[bool] = False
    """Whether the importer can read its files on the cluster that `options["scheduler"]` names."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options = options
        sample = options.get("sample")
        self.rate: float = sample["rate"] if sample else 1.0
        self.is_sampled = sample_test(sample["seed"] if sample else 0, self.rate)
        self.n_unsampled = 0
        """How many records were read and left out of the sample."""
        self.place: tuple[str, int | None] = ("", None)
        """The file and line of the record that was yielded last."""
        self.warnings: list[str] = []

    def records(self, query: dict[str, Any]) -> Iterator[Record | Mapping[str, Any]]:
        raise NotImplementedError

    def reads_files(self, query: dict[str, Any]) -> bool:
        """Return whether this query reads the whole source, whatever the time window.

        If it does, finding late records costs little, so a continuation always looks for them.
        """
        return False

    def draws(self, record_id: str) -> bool:
        """Return whether the record is in the sample, and count it in `n_unsampled` if not."""
        is_drawn = self.is_sampled(record_id)
        self.n_unsampled += not is_drawn
        return is_drawn


def read_query(query: Mapping[str, Any], model: type[Q]) -> Q:
    """Validate a query against an importer's model, raising `EvhError` for the first fault."""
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
