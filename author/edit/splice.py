"""Edits to a file's text, carried out on its bytes so that every other byte stays.

Decoding loses the byte-order mark, the kind of each line end and any invalid byte. So the text is
never encoded again: an edit is located in the bytes, and only what it brings is encoded.
"""

import codecs
import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import takewhile
from operator import eq

from fieldvault.core.edits import Edit
from fieldvault.core.text import decode

_ENCODINGS = {
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_WIDEST_CHARACTER = 4  # bytes, in both encodings; so is a CRLF in UTF-16
_UNREADABLE = "\ufffd"


def lines_of(text: str) -> list[str]:
    """Split into lines with their ends. `splitlines` would also break at a form feed."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def splice(data: bytes, edits: Iterable[Edit]) -> bytes:
    """Apply edits to a file's bytes. Their offsets are into `decode(data)`, and do not overlap."""
    text = decode(data)
    cursor = _Cursor(data)
    pieces = [data[: cursor.position]]
    done = 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        pieces.append(cursor.take(text[done:start]))
        pieces += _rewritten(cursor, lines_of(text[start:end]), lines_of(new))
        done = end
    return b"".join([*pieces, data[cursor.position :]])


class _Cursor:
    """Walks a file's bytes in step with its text."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._mark = next(filter(data.startswith, _ENCODINGS), codecs.BOM_UTF8)
        self._encoding = _ENCODINGS[self._mark]
        self._unit = len(" ".encode(self._encoding))
        crlf, lf, cr = (data.count(end.encode(self._encoding)) for end in ("\r\n", "\n", "\r"))
        counts = {"\n": lf - crlf, "\r\n": crlf, "\r": cr - crlf}
        self._newline = max(counts, key=counts.__getitem__)
        self.position = len(self._mark) if data.startswith(self._mark) else 0

    def encode(self, text: str) -> bytes:
        return text.replace("\n", self._newline).encode(self._encoding)

    def take(self, text: str) -> bytes:
        """Step over `text`, which comes next, and return the bytes that it was read from."""
        raw = self.encode(text)
        # A lone CR could be the start of a CRLF.
        if self._newline == "\r" or not self._data.startswith(raw, self.position):
            window = self._data[self.position : self.position + _WIDEST_CHARACTER * len(text)]
            ends = range(0, len(window) + 1, self._unit)
            fitting = bisect_right(
                ends, len(text), key=lambda end: len(decode(self._mark + window[:end]))
            )
            raw = window[: ends[fitting - 1]]
        self.position += len(raw)
        return raw


def _rewritten(cursor: _Cursor, old: list[str], new: list[str]) -> Iterator[bytes]:
    """The bytes of `new`. An unchanged line keeps its own, as does a word with invalid ones."""
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    yield cursor.take("".join(old[:head]))
    lines: dict[str, deque[bytes]] = defaultdict(deque)
    words: dict[str, deque[bytes]] = defaultdict(deque)
    for line in old[head : len(old) - tail]:
        taken = [(word, cursor.take(word)) for word in _parts(line)]
        lines[_as_read(line)].append(b"".join(raw for _, raw in taken))
        for word, raw in taken:
            if _UNREADABLE in _as_read(word):
                words[_as_read(word)].append(raw)
    for line in new[head : len(new) - tail]:
        source, parts = (lines, [line]) if lines[line] else (words, _parts(line))
        for part in parts:
            yield source[part].popleft() if source[part] else cursor.encode(part)
    yield cursor.take("".join(old[len(old) - tail :]))


def _shared_start(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))


def _parts(line: str) -> list[str]:
    return re.split(rf"([^\w\0{_UNREADABLE}]+)", line) if _UNREADABLE in _as_read(line) else [line]


def _as_read(text: str) -> str:
    return text.replace("\0", _UNREADABLE)  # as CommonMark asks, and the index does
