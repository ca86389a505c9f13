"""Keys come from the environment, and go nowhere but into a request's headers."""

from __future__ import annotations

import re

from evaluation_harness.store.arms import System

VARIABLE = re.compile(r"\$\{(\w+)\}")


def variables_of(system: System) -> list[str]:
    """The environment variables that the system's configuration names."""
    if system.chat and system.chat.api_key_env:
        return [key_variable(system.chat.api_key_env)]
    return VARIABLE.findall(" ".join(system.http.headers.values())) if system.http else []


def key_variable(api_key_env: str) -> str:
    return api_key_env.strip("${} ")
