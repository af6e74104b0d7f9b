"""The audit log: each line holds the hash of the one before, and an anchor holds the last.

Callers hold the folder's lock, so that the log and its anchor agree.
"""

import hashlib
import json
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from fieldvault.guard.store.folder import Damaged, Folder, read_record, write_record

MAX_CONTEXT_BYTES = 120
_TAIL_BYTES = 64 * 1024  # far longer than any entry


class Entry(NamedTuple):
    ts: str
    action: str
    alias: str
    context: str
    chain: str


class Anchor(NamedTuple):
    size: int  # of the log, in bytes
    last: str  # the hash of its last line


class Audit(NamedTuple):
    entries: list[Entry]
    fault: str | None  # why the log cannot be trusted


_LOST = Anchor(-1, "anchor-lost")


def record(folder: Folder, action: str, aliases: Sequence[str], context: str) -> None:
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    context = context.encode(errors="replace")[:MAX_CONTEXT_BYTES].decode(errors="ignore")
    anchor = _anchor(folder)
    with open(folder.log, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
        tail = _tail(log, log.seek(0, os.SEEK_END))
        # After a cut, chaining to what is left would make the log look whole again.
        chain = anchor.last if anchor and not _reaches(log, anchor) else _last_hash(tail)
        text = b"\n" if tail and not tail.endswith(b"\n") else b""
        for alias in aliases:
            entry = Entry(stamp, action, alias, context, chain)
            line = json.dumps(entry._asdict(), separators=(",", ":")).encode()
            text, chain = text + line + b"\n", _hash(line)
        log.write(text)
        log.flush()
        os.fsync(log.fileno())
        write_record(folder.anchor, size=log.tell(), last=chain)


def verify(folder: Folder) -> Audit:
    entries: list[Entry] = []
    fault, chain = None, ""
    data = _content(folder)
    for number, line in enumerate(data.split(b"\n"), 1):
        if not line.strip():
            continue
        if entry := _parse(line):
            entries.append(entry)
        if fault is None and (entry is None or entry.chain != chain):
            cause = "does not follow from the one before" if entry else "is not an entry"
            if entry and entry.chain == _LOST.last:
                cause = f"was written while its anchor, {folder.anchor.name}, was lost"
            fault = f"line {number} {cause}"
        chain = _hash(line)
    anchor = _anchor(folder)
    if anchor == _LOST:
        fault = fault or f"its anchor, {folder.anchor.name}, is missing or damaged"
    elif anchor and _last_hash(data[: anchor.size]) != anchor.last:
        fault = fault or "its last entries were removed or changed"
    return Audit(entries, fault)


def restart(folder: Folder) -> Path:
    """Set the log aside, and begin one whose first entry names it."""
    number = 1
    while (archive := folder.log.with_name(f"audit-{number}.log")).exists():
        number += 1
    folder.log.touch(mode=0o600)
    folder.log.rename(archive)
    write_record(folder.anchor, size=0, last="")
    record(folder, "restart", [archive.name], "cli")
    return archive


def _anchor(folder: Folder) -> Anchor | None:
    """Read the anchor. None if we never wrote to this log, as a missing ledger confirms."""
    try:
        found = read_record(folder.anchor, size=int, last=str)
    except Damaged:
        return _LOST
    if found:
        return Anchor(max(0, found["size"]), found["last"])
    return _LOST if folder.ledger.exists() else None


def anchor_as_found(folder: Folder) -> None:
    """Anchor a log that we never wrote to at its end. Call it before the first ledger is saved."""
    if _anchor(folder) is None:
        data = _content(folder)
        write_record(folder.anchor, size=len(data), last=_last_hash(data))


def _content(folder: Folder) -> bytes:
    return folder.log.read_bytes() if folder.log.exists() else b""


def _reaches(log: BinaryIO, anchor: Anchor) -> bool:
    """Whether the anchored line is there. More may follow, left by a crash or by VaultMCP."""
    return anchor != _LOST and _last_hash(_tail(log, anchor.size)) == anchor.last


def _tail(log: BinaryIO, end: int) -> bytes:
    return log.read(end - log.seek(max(0, end - _TAIL_BYTES)))


def _last_hash(data: bytes) -> str:
    line = data.rstrip(b"\n").rpartition(b"\n")[2]
    return _hash(line) if line else ""


def _hash(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()


def _parse(line: bytes) -> Entry | None:
    try:
        fields = json.loads(line)
        return Entry(*(str(fields.get(name, "")) for name in Entry._fields))
    except (ValueError, AttributeError, RecursionError):
        return None
