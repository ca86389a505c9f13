"""Warns of likely mistakes in a new dataset's items and description, without changing them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from evaluation_harness.datasets.fields import field_names
from evaluation_harness.datasets.items import Item
from evaluation_harness.store.conditions import loosely, near_spellings
from evaluation_harness.tables.cells import is_sheet_error
from evaluation_harness.text.phrasing import count, listed

_LONGEST_CATEGORY = 80


def doubts_on_items(items: Sequence[Item], n_kept: int) -> Iterator[str]:
    """Yield a warning for each kind of likely mistake in the items. No warning quotes a value.

    The first `n_kept` items have the parent's ids.
    """
    if mixed := [f"`{name}`" for name in field_names(items) if _has_near_values(items, name)]:
        yield (
            f"Some values of {listed(mixed)} differ only by letter case or spacing, and so make "
            "separate slices and groups. A `choice` in a field set gives them one spelling."
        )
    added = items[n_kept:]
    old_ids = {loosely(old.id) for old in items[:n_kept] if added}
    if number := sum(loosely(new.id) in old_ids for new in added if old_ids):
        yield (
            f"Added {count(number, 'item')} whose id differs from one of the parent's only by "
            "letter case or spacing. To replace an item, spell its id as the parent does."
        )
    if number := sum(isinstance(item.input, str) and not item.input.strip() for item in items):
        yield f"The input of {count(number, 'item')} is blank, as that of a table's total would be."
    if number := sum(is_sheet_error(item.input) for item in items):
        yield f"The input of {count(number, 'item')} is a spreadsheet's error, such as #N/A."


def _has_near_values(items: Sequence[Item], name: str) -> bool:
    values = (item.fields.get(name) for item in items)
    return bool(near_spellings(v for v in values if type(v) is str and len(v) < _LONGEST_CATEGORY))


def doubts_on_description(description: str) -> Iterator[str]:
    """Yield a warning if the description has a relative link.

    A link that is neither a full address nor a page of the site is published as plain text.
    """
    if "]" not in description:
        return
    from markdown_it import MarkdownIt

    tokens = (one for block in MarkdownIt().parse(description) for one in block.children or ())
    addresses = (str(token.attrs.get("href", token.attrs.get("src", "/"))) for token in tokens)
    if not all(re.match(r"[a-z][a-z0-9+.-]*:|/", one, re.IGNORECASE) for one in addresses):
        yield (
            "The description has a relative link. Unless it leads to a page of the site, the "
            "catalog shows it as text. Give a full https:// address with "
            "`evh dataset-edit --description`."
        )
