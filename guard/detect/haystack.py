"""A text prepared for scanning, and the patterns that scan it."""

import re
from collections.abc import Sequence
from typing import Any, cast

from fieldvault.guard.detect.findings import MASK_PATTERN, Span

# What word processors and web pages make of spaces, quotes and dashes.
_LOOKALIKES = {
    "\xa0": " ",
    "\u202f": " ",
    "‘": "'",
    "’": "'",
    "“": '"',
    "”": '"',
    "–": "-",
    "：": ":",
}
_MASK = re.compile(MASK_PATTERN.pattern.encode())
_ASCII = bytes(range(128))
_LOWER = bytes(range(256)).lower().replace(b"\t", b" ")

# The secrets that a reader found, and the offset before which its triggers need no second look.
Reading = tuple[Sequence[Span], int]


class _LazyPattern:
    def __init__(self, pattern: str) -> None:
        self._pattern = pattern

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(re.compile(self._pattern), name))
        return found


def regex(pattern: str) -> re.Pattern[str]:
    """A pattern that is compiled on its first use. An edit or a hook needs few of them, or none."""
    return cast("re.Pattern[str]", _LazyPattern(pattern))


class Haystack:
    """Three views of one text, in which an offset means the same character.

    RE2 is fast only on bytes. One byte for each character spares every conversion of offsets, and
    so `data` and `lowered` have a `?` for each character of `non_ascii`.
    """

    __slots__ = ("data", "lowered", "non_ascii", "text")

    def __init__(self, text: str) -> None:
        self.non_ascii = ""
        if not text.isascii():
            self.non_ascii = text.encode(errors="ignore").translate(None, _ASCII).decode()
            for odd, plain in _LOOKALIKES.items():
                if odd in self.non_ascii:
                    text = text.replace(odd, plain)
        self.text = text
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


def _blank(mask: re.Match[bytes]) -> bytes:
    """Blank out the letters of a mask, so that {TOKEN} announces no token."""
    return b"{" + b"~" * (len(mask[0]) - 2) + b"}"
