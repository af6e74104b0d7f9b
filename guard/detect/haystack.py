"""A text prepared for scanning."""

import re
from collections.abc import Sequence

from fieldvault.guard.detect.findings import MASK_PATTERN, Span

# What word processors and web pages make of spaces, quotes and dashes.
_LOOKALIKES = {"\xa0": " ", "‘": "'", "’": "'", "“": '"', "”": '"', "–": "-", "：": ":"}
_PART = 1 << 16
_LOWER = bytes(range(256)).lower().replace(b"\t", b" ")
_MASK = re.compile(MASK_PATTERN.pattern.encode())

# The secrets that a reader found, and the offset before which its triggers need no second look.
Reading = tuple[Sequence[Span], int]


class Haystack:
    """Three views of one text, in which an offset means the same character.

    RE2 is fast only on bytes. One byte for each character spares every conversion of offsets.
    """

    __slots__ = ("data", "lowered", "text")

    def __init__(self, text: str) -> None:
        self.text = text = _without_lookalikes(text)
        self.data = _MASK.sub(_blank, text.encode("ascii", "replace"))
        self.lowered = self.data.translate(_LOWER)

    def value(self, start: int, end: int) -> str:
        """The text of a span, for judging. In single quotes, `$ecret9` is no variable."""
        value = self.text[start:end]
        is_inert = self.text.startswith("'$", start - 1) and value[1:2].isalpha()
        return value[1:] if is_inert and any(map(str.isdigit, value[:-1])) else value

    def line_end(self, position: int) -> int:
        end = self.data.find(b"\n", position)
        return len(self.data) if end < 0 else end

    def line_at(self, position: int) -> Span:
        return self.data.rfind(b"\n", 0, position) + 1, self.line_end(position)


def _without_lookalikes(text: str) -> str:
    """Make spaces, quotes and dashes plain, in parts, since each replacement makes a copy."""
    if text.isascii():
        return text
    parts = []
    for start in range(0, len(text), _PART):
        part = text[start : start + _PART]
        for odd, plain in _LOOKALIKES.items():
            if odd in part:
                part = part.replace(odd, plain)
        parts.append(part)
    return "".join(parts)


def _blank(mask: re.Match[bytes]) -> bytes:
    """Blank out the letters of a mask, so that {TOKEN} announces no token."""
    return b"{" + b"~" * (len(mask[0]) - 2) + b"}"
