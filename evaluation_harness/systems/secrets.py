"""Keys come from the environment, and go nowhere but into a request's headers."""

from __future__ import annotations

import re

from evaluation_harness.store.arms import CREDENTIAL_WORD, System

_WORD = r"([A-Z]?[a-z]+|[A-Z]+|[A-Za-z\d]{1,4})"
_PLAIN_WORDS = re.compile(rf"{_WORD}([-_./ ]{_WORD})*")
_LONGEST_SETTING = 23


def variables_of(system: System) -> list[str]:
    """The environment variables that the system's configuration names."""
    if system.chat and system.chat.api_key_env:
        return [key_variable(system.chat.api_key_env)]
    return system.http.variables if system.http else []


def key_variable(api_key_env: str) -> str:
    return api_key_env.strip("${} ")


def looks_like_a_key(value: str) -> bool:
    """Any value does, unless it is a few plain words, such as `production` or `eu-west-1`."""
    is_words = len(value) <= _LONGEST_SETTING and _PLAIN_WORDS.fullmatch(value)
    return not is_words or bool(CREDENTIAL_WORD.search(value))
