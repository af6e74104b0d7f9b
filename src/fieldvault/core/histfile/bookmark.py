"""Where the entries already read end, in a file that its shell trims and rewrites.

A byte offset does not survive a rewrite, and a digest of the text would let anyone test guesses at
a secret. So each entry leaves a four-bit checksum: many find a place, and one tells nothing.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple
from zlib import crc32

from fieldvault.core.histfile.entry import Entry

ANCHOR = 16  # entries in a row that identify a place
SEALED_BYTES = 64_000
_ANCHORS_TRIED = 200
_AGREEMENT_AFTER_AN_EDIT = 3


class Bookmark(NamedTuple):
    """How far a file has been read."""

    format: str = ""
    position: int = 0  # of the last entry, counting those that the shell has dropped since
    latest: int = 0  # the time of the newest entry
    offset: int = 0  # the bytes of a text file
    seal: str = ""  # tells whether the file has only grown since; empty if that cannot be told
    running: Sequence[int] = ()  # the positions of a database's rows that await their status
    checksums: str = ""  # of a text file's entries

    def past(self, entries: Iterable[Entry]) -> "Bookmark":
        return self._replace(latest=max([self.latest, *(one.time or 0 for one in entries)]))


class Reading(NamedTuple):
    """What one look at a file found."""

    entries: list[Entry]  # from the oldest
    positions: Sequence[int]
    known: int  # how many entries at the start were there when the bookmark was made
    is_whole: bool  # or else it is the new end, and the rows that were running
    bookmark: Bookmark  # for the next look
    is_database: bool = False  # which never trims itself, so a row that is gone was deleted

    @property
    def first_new(self) -> int:
        """The position at which the entries that were not there before begin."""
        return self.positions[self.known - 1] + 1 if self.known else 0

    def only(self, places: Sequence[int]) -> "Reading":
        entries, positions = self.entries, self.positions
        return self._replace(
            entries=[entries[at] for at in places], positions=[positions[at] for at in places]
        )


def stamp_of(path: str) -> str:
    """Return a text that changes when the file does, or a database's log, or a folder's files."""
    parts = []
    with suppress(OSError):
        inside = sorted(file.path for file in os.scandir(path)) if os.path.isdir(path) else []
        for name in (path, *inside, f"{path}-wal"):
            if (status := os.stat(name)).st_size:
                parts += [status.st_ino, status.st_size, status.st_mtime_ns, status.st_mode]
    return " ".join(map(str, parts))


def seal_of(data: bytes) -> str:
    """Return the checksums of the last lines, or nothing if there are too few to tell by."""
    lines = data[-SEALED_BYTES:].rsplit(b"\n", ANCHOR + 1)[-ANCHOR - 1 :]
    if len(lines) <= ANCHOR or lines.pop():
        return ""
    return "".join(f"{crc32(line) & 15:x}" for line in lines)


def checksums_of(entries: Iterable[Entry]) -> str:
    checks = (crc32(command.encode(), time or 0) for command, time, _, _ in entries)
    return "".join(["0123456789abcdef"[check & 15] for check in checks])


def already_read(before: str, now: str) -> int:
    """Return how many entries at the start of `now` were in `before`.

    Shells drop entries, from the front or as duplicates, and add them only at the end.
    """
    old = new = 0
    for end in range(len(before), ANCHOR - 1, -ANCHOR)[:_ANCHORS_TRIED]:
        anchor = before[end - ANCHOR : end]
        found = now.rfind(anchor, 0, end)  # entries move towards the front, unless a backup returns
        if found >= 0 or (found := now.find(anchor)) >= 0:
            old, new = end, found + ANCHOR
            break
    while old < len(before) and new < len(now):
        following = before[old + 1 : old + 1 + _AGREEMENT_AFTER_AN_EDIT]
        edited = len(following) == _AGREEMENT_AFTER_AN_EDIT and now.startswith(following, new + 1)
        new += before[old] == now[new] or edited
        old += 1
    return new
