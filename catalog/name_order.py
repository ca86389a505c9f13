"""Names in the order in which a reader expects them."""

from __future__ import annotations

import re
from collections.abc import Iterable

_NUMBER = re.compile(r"[0-9]+")


def in_order(names: Iterable[str]) -> list[str]:
    """`v2` comes before `v10`, and letter case does not matter."""
    return sorted(names, key=lambda name: _NUMBER.sub(lambda n: n[0].zfill(24), name.casefold()))
