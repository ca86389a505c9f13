"""Shorten text without splitting what a reader sees as one character, such as an emoji."""

from __future__ import annotations

import unicodedata

_LONGEST_GRAPHEME = 64
_JOINER = "\u200d"
_VIRAMA = 9
# Beside the combining marks, these belong to the character before them (Unicode's UAX #29).
_EXTENDERS = frozenset(
    chr(code)
    for first, last in [
        (0x0E33, 0x0E33),  # Thai and Lao AM
        (0x0EB3, 0x0EB3),
        (0x1160, 0x11FF),  # Hangul vowels and final consonants
        (0xD7B0, 0xD7FB),
        (0x200C, 0x200D),  # Joiners
        (0xFF9E, 0xFF9F),  # Half-width voicing marks
        (0x1F3FB, 0x1F3FF),  # Skin tones
        (0xE0020, 0xE007F),  # The tags of a region's flag
    ]
    for code in range(first, last + 1)
)
_FLAG_LETTERS = "".join(map(chr, range(0x1F1E6, 0x1F200)))


def shortened(text: str, most: int) -> str:
    """Cut text to at most `most` characters, the last of which is `…` if any were dropped."""
    return text if len(text) <= most else f"{text[: grapheme_start(text, most - 1)]}…"


def grapheme_start(text: str, at: int) -> int:
    """Return the last index up to `at` where a cut would not split a visible character."""
    places = range(at, max(at - _LONGEST_GRAPHEME, -1), -1)
    return next((place for place in places if not place or not _is_joined(text, place)), at)


def _is_joined(text: str, at: int) -> bool:
    before, after = text[at - 1], text[at]
    if after in _FLAG_LETTERS:
        return (at - len(text[:at].rstrip(_FLAG_LETTERS))) % 2 == 1
    return (
        after in _EXTENDERS
        or unicodedata.category(after).startswith("M")
        or before == _JOINER
        or (unicodedata.combining(before) == _VIRAMA and after.isalpha())
        or before + after == "\r\n"
    )
