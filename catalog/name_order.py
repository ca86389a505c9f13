"""Sort names in natural order, as a reader expects them."""

from __future__ import annotations

import re
from collections.abc import Iterable

_NUMBER = re.compile(r"[0-9]+")


def in_order(names: Iterable[str]) -> list[str]:
    """Sort names so that `v2` comes before `v10`, ignoring letter case."""
    return sorted(names, key=lambda name: _NUMBER.sub(lambda n: n[0].zfill(24), name.casefold()))
