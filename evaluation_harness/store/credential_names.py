"""Tells from its name whether a setting or an environment variable holds a credential."""

from __future__ import annotations

import re

KEY_NAME = re.compile(
    r"(^|[._-]|(?-i:(?<=[a-z])(?=[A-Z])))"
    r"(api_?key|key|secret|token|password|passwd|auth|authorization|credentials?|cookie)$",
    re.IGNORECASE,
)
"""Matches a name whose last word names a credential. Its value is never stored or published."""

_CREDENTIAL_WORD = re.compile(
    r"auth|bearer|key|token|secret|pass|pwd|credential|cookie|session|signature|jwt", re.IGNORECASE
)
_HARMLESS_WORD = re.compile(
    r"author(?!i[sz])|key(word|board)|passage|tokeni[sz]"
    r"|(?<![a-z])(max|min|num)[_-]?((new|input|output|completion)[_-]?)?tokens",
    re.IGNORECASE,
)


def suggests_a_credential(text: str) -> bool:
    """Return whether a credential's word occurs anywhere in the text, as in `PGPASSWORD`.

    This is wider than `KEY_NAME`, since variables' names often run their words together. Only words
    that are known to mean something else, such as `keyword`, are passed over.
    """
    return bool(_CREDENTIAL_WORD.search(_HARMLESS_WORD.sub(" ", text)))
