"""The types in which a view may hold a string, each of which says how it is published.

A test walks the views' types to check that they hold no other kind of string.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Generic, Literal, TypeAlias, TypeVar

from evaluation_harness.store.settings import Category

T = TypeVar("T")

Name: TypeAlias = Annotated[str, "name"]
"""The name that an author gave an arm, a dataset, a field or a tag. It is always published."""
Prose: TypeAlias = Annotated[str, "prose"]
"""Text that an author wrote for readers, published if the guard finds no hidden item in it."""
Phrase: TypeAlias = Annotated[str, "phrase"]
"""Text that evh itself composes from names and figures."""

WithheldAs = Category | Literal["private_field", "hidden_item", "silver_label", "not_in_copy"]


@dataclass(frozen=True)
class Shown(Generic[T]):
    """Text from the data, which the guard has let through."""

    value: T


@dataclass(frozen=True)
class Withheld:
    """A placeholder for text that is not shown, with the reason. It is always falsy."""

    category: WithheldAs

    def __bool__(self) -> Literal[False]:
        return False


Guarded: TypeAlias = Shown[T] | Withheld
"""Text from the data after the guard has ruled on it: either shown or withheld."""

SILVER_LABEL = Withheld("silver_label")
"""The placeholder for a silver label or a note that may quote one, which only the owner sees."""
NOT_IN_COPY = Withheld("not_in_copy")
"""The placeholder for text that is not private, but that a copy's release did not include."""
NOT_IN_COPY_WORDS = "This copy was made without it. Make the copy again with `evh copy-data`."


def shown_or(guarded: Guarded[T], default: T) -> T:
    return guarded.value if isinstance(guarded, Shown) else default
