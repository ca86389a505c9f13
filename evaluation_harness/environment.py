"""Read the environment and `.env`: API keys, arms' settings, and whether output is public."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Mapping
from pathlib import Path

from evaluation_harness.errors import EvhError

_NAME = re.compile(r"[A-Z_][A-Z0-9_]{0,47}")

_loading = threading.Lock()
_from_file: dict[str, str] = {}
_as_loaded = dict(os.environ)


def read_secret(name: str, environment: Mapping[str, str]) -> str:
    """Return a secret from the environment, or raise an error that cannot reveal it."""
    if value := environment.get(name, "").strip():
        return value
    # People paste the key itself where its variable's name belongs.
    named = f"the environment variable {name}" if _NAME.fullmatch(name) else "the variable named"
    raise EvhError(f"{named} is not set", "Export it, or add it to `.env` in the project.")


def load_environment(root: Path) -> None:
    """Load the project's `.env` into the environment, in place of what was last loaded.

    A variable that was set in another way keeps its value.
    """
    with _loading:
        for name, value in _from_file.items():
            if os.environ.get(name) == value:
                del os.environ[name]
        _from_file.clear()
        already_set = set(os.environ)
        _load_file(root / ".env")
        _from_file.update({name: os.environ[name] for name in os.environ.keys() - already_set})
        _as_loaded.clear()
        _as_loaded.update(os.environ)


def _load_file(path: Path) -> None:
    if path.is_file():
        from dotenv import load_dotenv

        try:
            load_dotenv(path, encoding="utf-8-sig")
        except UnicodeError:
            raise EvhError("this is not UTF-8 text", "Save it as UTF-8.", file=".env") from None


def setting(name: str) -> str | None:
    """Return a variable's value from when the project was opened, before user code ran."""
    with _loading:
        return _as_loaded.get(name)


def is_from_env_file(name: str) -> bool:
    with _loading:
        return name in _from_file


def is_public_environment() -> bool:
    """Whether EVH_PUBLIC asks for public output. Any doubtful value counts as yes."""
    return os.environ.get("EVH_PUBLIC", "").strip().lower() not in ("", "0", "false", "no", "off")
