"""Finds the environment variables that a system needs, and tells which values may be API keys.

Keys come from the environment, and go nowhere but into a request's headers.
"""

from __future__ import annotations

import os
import re
from collections import ChainMap
from collections.abc import Mapping

from evaluation_harness.environment import setting
from evaluation_harness.store.arms import Chat, System
from evaluation_harness.store.credential_names import suggests_a_credential

_WORD = r"([A-Z]?[a-z]+|[A-Z]+|[A-Za-z\d]{1,4})"
_PLAIN_WORDS = re.compile(rf"{_WORD}([-_./ ]{_WORD})*")
_LONGEST_SETTING = 23


def variables_of(system: System) -> list[str]:
    """Return the environment variables that the system's configuration names."""
    if chat := system.chat:
        return [*chat.variables, *([key_variable(chat.api_key_env)] if chat.api_key_env else [])]
    return system.http.variables if system.http else []


def environment_for(chat: Chat | None) -> Mapping[str, str]:
    """Return the environment, with the chat's variables fixed at the values that were hashed.

    So a call goes to the model that its hash describes, even if user code has changed the variables
    since.
    """
    names = chat.variables if chat else []
    return ChainMap({name: setting(name) or "" for name in names}, os.environ)


def key_variable(api_key_env: str) -> str:
    return api_key_env.strip("${} ")


def looks_like_a_key(value: str) -> bool:
    """Return whether a value may be an API key.

    Any value may be, unless it is a few plain words, such as `production` or `eu-west-1`.
    """
    is_words = len(value) <= _LONGEST_SETTING and _PLAIN_WORDS.fullmatch(value)
    return not is_words or suggests_a_credential(value)
