"""Hashes the `${NAME}` variables in a chat model's address and name, leaving out credentials.

The hashes tell one model from another. Replacing an API key does not change the model, so no hash
of a key is kept.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from evaluation_harness.environment import setting
from evaluation_harness.store.arms import VARIABLE, Chat
from evaluation_harness.store.hashing import digest

# This is narrower than the pattern that keeps credentials out of messages. If a setting were
# mistaken for a key, outputs would be reused after it changed.
_KEY = r"(?:key|token|secret|pass|password|pwd|sig|signature|jwt|auth|credentials?|\bcode)"
_KEY_NAME = re.compile(rf"{_KEY}\Z", re.IGNORECASE)
_BEFORE_KEY = re.compile(rf"\?.*{_KEY}=[^&]*\Z", re.IGNORECASE)
_LOGIN = re.compile(r"\A((?:\w+://)?)[^/?#]*@")
_KEY_IN_QUERY = re.compile(rf"({_KEY}=)[^&#]*", re.IGNORECASE)


def setting_names(chat: Chat) -> list[str]:
    """Return the variables in the chat's address and model that hold more than a credential."""
    return list(dict.fromkeys([*_address_settings(chat.base_url), *VARIABLE.findall(chat.model)]))


def hashes_of_settings(chat: Chat) -> dict[str, str]:
    """Return the hash of each variable in `setting_names`, with any credential in it removed.

    A variable that is not set here, as on a machine that only builds the catalog, is left out.
    """
    hashes = {}
    for name in setting_names(chat):
        if value := (setting(name) or "").strip():
            is_model = name in VARIABLE.findall(chat.model)
            hashes[name] = digest([name, ascii(value if is_model else _without_keys(value))])
    return hashes


def _address_settings(address: str) -> Iterator[str]:
    login = _LOGIN.match(address)
    for found in VARIABLE.finditer(address):
        before = address[: found.start()]
        is_past_host = re.search(r"[/?]", before.split("://", 1)[-1])
        is_key = _BEFORE_KEY.search(before) or (is_past_host and _KEY_NAME.search(found[1]))
        if not is_key and not (login and found.start() < login.end()):
            yield found[1]


def _without_keys(address: str) -> str:
    place, mark, query = _LOGIN.sub(r"\1", address).partition("?")
    return place + mark + _KEY_IN_QUERY.sub(r"\1", query)
