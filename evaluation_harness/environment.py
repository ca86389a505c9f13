"""What evh reads from the environment: keys, and whether its output is public."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path

from evaluation_harness.errors import EvhError

_NAME = re.compile(r"[A-Z_][A-Z0-9_]{0,47}")


def read_secret(name: str, environment: Mapping[str, str]) -> str:
    if value := environment.get(name, "").strip():
        return value
    # People paste the key itself where its variable's name belongs.
    named = f"the environment variable {name}" if _NAME.fullmatch(name) else "the variable named"
    raise EvhError(f"{named} is not set", "Export it, or add it to `.env` in the project.")


def load_environment(root: Path) -> None:
    """The project's `.env`. A variable that is already set keeps its value."""
    if (root / ".env").is_file():
        from dotenv import load_dotenv

        try:
            load_dotenv(root / ".env", encoding="utf-8-sig")
        except UnicodeError:
            raise EvhError("this is not UTF-8 text", "Save it as UTF-8.", file=".env") from None


def is_public_environment() -> bool:
    """Any doubtful value counts as yes."""
    return os.environ.get("EVH_PUBLIC", "").strip().lower() not in ("", "0", "false", "no", "off")
