"""The size limits on input. Input that exceeds one is refused with a message that names it."""

from typing import Any

MIB = 1024 * 1024

MAX_ID_LENGTH = 200
MAX_RECORD_BYTES = 16 * MIB
MAX_REPLY_BYTES = 64 * MIB
# The limit on another tool's log, or on one entry of it, since either is parsed whole.
MAX_LOG_BYTES = 512 * MIB
MAX_UNPACKED_BYTES = 4096 * MIB
MAX_LABEL_PAGE_ROWS = 20_000
MAX_LABEL_PAGE_TEXT_BYTES = 32 * MIB
MAX_MATRIX_ARMS = 500
MAX_NESTING = 100
MAX_PROMPT_BYTES = 4 * MIB
MAX_SHEET_CELLS = 20_000_000
MAX_YAML_BYTES = 4 * MIB
# Counted with every alias expanded, which is what an alias bomb multiplies.
MAX_YAML_VALUES = 200_000


def is_too_deep(value: object) -> bool:
    """Whether a JSON value is nested more than `MAX_NESTING` levels deep."""
    level: list[Any] = [value]
    for _ in range(MAX_NESTING + 1):
        holders = [one for one in level if isinstance(one, dict | list)]
        if not holders:
            return False
        level = [m for one in holders for m in (one.values() if isinstance(one, dict) else one)]
    return True
