"""Where the entries already read end, in a file that its shell trims and rewrites.

A byte offset does not survive a rewrite, and a digest of the text would let anyone test guesses at
a secret. So each entry leaves a four-bit checksum: many find a place, and one tells nothing.
"""

from collections.abc import Iterable
from zlib import crc32

from fieldvault.pipeline.sources.history.formats.entry import Entry

ANCHOR = 16  # entries in a row that identify a place
_ANCHORS_TRIED = 200
_AGREEMENT_AFTER_AN_EDIT = 3


def checksums_of(entries: Iterable[Entry]) -> str:
    checks = (crc32(command.encode(), time or 0) for command, time, _ in entries)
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
