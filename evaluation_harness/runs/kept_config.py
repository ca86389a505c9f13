"""Chooses what a run keeps of its arm: the settings and prompts, but never a secret."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath

from evaluation_harness.environment import is_from_env_file, setting
from evaluation_harness.store.arms import VARIABLE, System
from evaluation_harness.store.clean_config import config_of, written_settings
from evaluation_harness.store.config_changes import flattened
from evaluation_harness.store.credential_names import KEY_NAME, suggests_a_credential
from evaluation_harness.store.fingerprints import FileHashes
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.project import Project
from evaluation_harness.store.project_files import is_file
from evaluation_harness.store.system_config import SystemConfig
from evaluation_harness.store.system_versions import ArmToday
from evaluation_harness.systems.secrets import looks_like_a_key, variables_of
from evaluation_harness.text.nested import map_strings

MOST_PROMPT_FILES = 20
LONGEST_PROMPT_BYTES = 100_000
# A shorter value, such as the `none` that a local server takes as its key, is also a plain word.
_SHORTEST_SECRET = 8
_FOLDERS = ("PWD", "OLDPWD")


def config_to_keep(
    project: Project, today: ArmToday, used: Mapping[str, str | None]
) -> SystemConfig:
    """Return the arm's settings and prompts to store with a run, with secrets redacted.

    `used` has the hash of each file that the run is known to have read.
    """
    system, declared = today.arm.system, today.declared_hashes
    in_model = VARIABLE.findall(system.chat.model) if system.chat else []
    kept = {
        "settings": config_of(project, today.arm, with_defaults=False),
        "variables": {
            name: value
            for name in in_model
            if (value := setting(name)) and not suggests_a_credential(name)
        },
        "prompts": dict(_prompts(project, {**declared, **used})),
    }
    kept = map_strings(kept, partial(_redacted, secrets=_secrets(system)))
    written = written_settings(today.arm, with_defaults=False)
    shown = dict(flattened(kept["settings"]))
    masked = {
        path: digest([path, value])
        for path, value in flattened(written)
        if shown.get(path) != value and not path.endswith(".api_key_env")
    }
    return SystemConfig(**kept, declared_files=declared, masked=masked)


def _prompts(project: Project, hashes: Mapping[str, str | None]) -> Iterator[tuple[str, str]]:
    """Yield the path and text of each prompt file among `hashes`.

    Any other file may be data or hold a key, so only its hash is kept.
    """
    now = FileHashes(project)
    paths = [path for path in sorted(hashes) if _is_prompt(path) and is_file(project.root / path)]
    for path in paths[:MOST_PROMPT_FILES]:
        file = project.root / path
        if file.stat().st_size <= LONGEST_PROMPT_BYTES and now.of(path) == hashes[path]:
            with suppress(UnicodeDecodeError):
                yield path, file.read_text(encoding="utf-8-sig")


def _is_prompt(path: str) -> bool:
    parts = PurePosixPath(path).parts
    return "prompt" in path.lower() and not any(part.startswith(".") for part in parts)


def _secrets(system: System) -> list[str]:
    """Return the environment's values that may be keys, longest first, as one may hold another."""
    in_model = VARIABLE.findall(system.chat.model) if system.chat else []
    own = variables_of(system)

    def is_secret(name: str, value: str) -> bool:
        if KEY_NAME.search(name):
            return True
        is_model = name in in_model or "MODEL" in name.upper()
        is_setting = (name in own or is_from_env_file(name)) and not is_model
        is_credential = suggests_a_credential(name) and name not in _FOLDERS
        return (is_setting or is_credential) and looks_like_a_key(value)

    values = {one.strip() for name, one in os.environ.items() if is_secret(name, one.strip())}
    return sorted((one for one in values if len(one) >= _SHORTEST_SECRET), key=len, reverse=True)


def _redacted(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, "[redacted]")
    return text
