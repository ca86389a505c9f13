"""Removes keys and local paths, which are never shown, from an arm's or a measure's settings."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, JsonValue

from evaluation_harness.store.credential_names import KEY_NAME
from evaluation_harness.store.project import Project

_LOGIN_OR_QUERY = re.compile(r"(?<=://)[^/]*@|\?.*")
_ADDRESS = re.compile(r"[a-z][a-z\d+]*://\S*|https?://.*")
_LOCAL_FOLDERS = re.compile(r"\A(/[^\s/]+){2,}/")


def config_of(
    project: Project, model: BaseModel, *, with_defaults: bool = True
) -> dict[str, JsonValue]:
    """Return the settings that the author wrote, with credentials and local paths removed.

    Without `with_defaults`, a setting that equals its default is left out too.
    """

    def cleaned(key: str, value: Any) -> Any:
        if key == "headers":
            return sorted(value) if isinstance(value, dict | list) else "…"
        if key == "env" and isinstance(value, dict | list):
            return _variable_names(value)
        if isinstance(value, dict):
            return {k: cleaned(k, member) for k, member in value.items() if k != "api_key_env"}
        if isinstance(value, list):
            return [cleaned(key, member) for member in value]
        if not isinstance(value, str):
            return value
        if key in ("url", "base_url") or _ADDRESS.fullmatch(value.strip()):
            return _LOGIN_OR_QUERY.sub("", value)
        local = _LOCAL_FOLDERS.sub("…/", value.replace(f"{project.root}/", ""))
        return "…" if KEY_NAME.search(key) else local

    given = written_settings(model, with_defaults=with_defaults)
    return {key: cleaned(key, value) for key, value in given.items()}


def written_settings(model: BaseModel, *, with_defaults: bool) -> dict[str, Any]:
    """Return the settings that the author wrote, uncleaned. They may contain credentials."""
    return model.model_dump(
        mode="json",
        by_alias=True,
        exclude_unset=True,
        exclude_defaults=not with_defaults,
        exclude={"description"},
    )


def _variable_names(env: Iterable[object]) -> list[str]:
    """Return only the variables' names, since people also write `NAME=value` or a mapping here."""
    return [str(name).partition("=")[0] for name in env]
