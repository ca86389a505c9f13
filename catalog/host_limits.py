"""Warn about a site that the common static hosts would refuse."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from evaluation_harness.store.project import SETTINGS_FILE
from evaluation_harness.text.phrasing import some_of

_SITE_BYTES = 10**9
_FILES = 20_000
_MIB = 2**20
_FILE_BYTES = 25 * _MIB


def size_warnings(sizes: Mapping[str, int], longest_text: int, earlier_runs: int) -> Iterator[str]:
    """Yield a warning for each host limit that is exceeded. `sizes` gives file sizes by path."""
    remedy = (
        f"To shorten its text, lower `longest_text` in {SETTINGS_FILE} (now {longest_text:,} "
        "bytes). To leave a kind of text out, take it from `egress`."
    )
    if earlier_runs:
        remedy += (
            f" To publish fewer of each arm's runs, lower `earlier_runs` (now {earlier_runs})."
        )
    if (total := sum(sizes.values())) > _SITE_BYTES:
        yield f"The site is {total / 10**9:.2f} GB, and GitHub Pages allows 1 GB. {remedy}"
    if len(sizes) > _FILES:
        yield (
            f"The site has {len(sizes):,} files, and Cloudflare Pages' free plan allows "
            f"{_FILES:,}. {remedy}"
        )
    large = [f"{path} ({n / _MIB:.1f} MiB)" for path, n in sizes.items() if n > _FILE_BYTES]
    if large:
        yield f"Cloudflare Pages allows 25 MiB a file, and would refuse {some_of(large)}. {remedy}"
