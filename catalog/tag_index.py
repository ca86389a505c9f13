"""Build the data with which any page of the dataset list groups, filters and sorts all datasets."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from pydantic_core import to_json as encode

from . import paths
from .files import Files, script_file
from .name_order import in_order
from .origins import Part, origin_parts
from .site import Site

_OFFERED_BYTES = 8_000
"""The size limit on each menu's choices, until the reader asks for the rest."""


def tag_files(site: Site) -> Files:
    """Yield the menus, which every visit loads, and the dataset table, which loads on demand."""
    by_name = {name: site.datasets[name] for name in in_order(site.datasets)}
    datasets = by_name.values()
    tags = Counter(tag for one in datasets for tag in one.tags.items())
    keys = _menu(key for one in datasets for key in one.tags)
    pairs = _menu("=".join(tag) for tag in tags.elements())
    yield script_file("search/tags.js", {"group": keys, "tag": pairs})

    tag_numbers = {tag: number for number, tag in enumerate(tags)}
    row_numbers = {name: number for number, name in enumerate(by_name)}
    rows = [
        [
            one.dataset,
            "" if paths.dataset(name) == f"datasets/{name}.html" else paths.dataset(name),
            one.n_items,
            one.hiding,
            [_origin_part(site, row_numbers, part) for part in origin_parts(one)],
            [tag_numbers[tag] for tag in one.tags.items()],
        ]
        for name, one in by_name.items()
    ]
    yield script_file("search/datasets.js", {"tags": list(tags), "rows": rows})


def _menu(choices: Iterable[str]) -> dict[str, object]:
    """Return the most common choices that fit, each with its number of datasets."""
    counts, size, offered = Counter(choices), 0, []
    for choice in counts.most_common():
        if (size := size + len(encode(choice))) > _OFFERED_BYTES:
            break
        offered.append(choice)
    return {"offered": offered, "nMore": len(counts) - len(offered)}


def _origin_part(site: Site, row_numbers: Mapping[str, int], part: Part) -> object:
    """Encode a part of an origin as text, another dataset's row, or a capture with its page."""
    if part.names == "dataset":
        return row_numbers.get(part.text, part.text)
    if part.names == "capture" and part.text in site.captures:
        return [part.text, site.capture_path(part.text).partition("#")[0]]
    return part.text
