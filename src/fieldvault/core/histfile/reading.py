"""Reading a history file, whole or from a bookmark."""

import codecs
import re
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from fieldvault.core.errors import BadInput
from fieldvault.core.histfile import database
from fieldvault.core.histfile.bookmark import (
    SEALED_BYTES,
    Bookmark,
    Reading,
    already_read,
    checksums_of,
    seal_of,
)
from fieldvault.core.histfile.entry import Entry
from fieldvault.core.histfile.formats import DATABASES, TEXT, fish, format_of, marked_format, xonsh
from fieldvault.core.text import decode

MAX_FILE_BYTES = 256_000_000
GLANCED_BYTES = 256_000
GLANCED_ROWS = 5000
_UNREAD = Bookmark()
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# A crash leaves a run of NULs, and the next entry follows on the same line.
_HOLE = re.compile(rb"(?<!\0)\0++(?=: *\d+:\d+;|#\+?\d{9,}\n|- cmd:)")


def require_file(path: Path) -> Path:
    if not (path.is_file() or xonsh.sessions_in(path)):
        cause = "is not a file" if path.exists() else "does not exist"
        raise BadInput(f"The history file {path} {cause}.", hint="Nothing was changed.")
    return path


def read_history(
    path: Path,
    bookmark: Bookmark = _UNREAD,
    *,
    only_new: bool = False,
    in_use: bool = False,
    glance: bool = False,
) -> Reading:
    """Read a file's entries, or raise BadInput that says what it is instead.

    With `only_new`, a file that has only grown is read from the bookmark. With `in_use`, an entry
    that is half written waits. A `glance` reads only the last few thousand entries.
    """
    require_file(path)
    try:
        if path.is_dir():
            return _placed(_sessions(path), bookmark._replace(format="xonsh"))
        with path.open("rb") as file:
            if file.read(len(database.MAGIC)) != database.MAGIC:
                name = f"{path.parent.name}/{path.name}"
                return _read_text(file, name, bookmark, only_new, in_use, glance)
        return database.read(path, DATABASES, bookmark, only_new, GLANCED_ROWS * glance)
    except BadInput as error:
        raise BadInput(f"{path} cannot be read as history. {error.message}", error.hint) from None


def parse_history(data: bytes, format: str) -> list[Entry]:
    """Return the entries of a text in that format, from the oldest."""
    return [one for one in TEXT[format].parse(as_written(data)) if one.command or one.damaged]


def as_written(data: bytes) -> bytes:
    """Undo what an editor or a crash did to a text: its encoding, its line ends and its holes."""
    if data.startswith(_BYTE_ORDER_MARKS):  # so it holds none of zsh's escaped bytes
        data = decode(data).encode()
    data = data.replace(b"\r\n", b"\n") if b"\n" in data else data.replace(b"\r", b"\n")
    return _HOLE.sub(b"\0\n", data) if b"\0" in data else data


def _read_text(
    file: BinaryIO, name: str, bookmark: Bookmark, only_new: bool, in_use: bool, glance: bool
) -> Reading:
    size = file.seek(0, 2)
    if size > MAX_FILE_BYTES:
        raise BadInput(f"It is larger than {MAX_FILE_BYTES:,} bytes.", "Split it into parts.")
    earliest = max(0, size - GLANCED_BYTES) if glance else 0
    if only_new and bookmark.seal and bookmark.offset >= earliest:
        start = file.seek(max(0, bookmark.offset - SEALED_BYTES))
        before, new = file.read(bookmark.offset - start), file.read()
        if size >= bookmark.offset and _continues(bookmark, before, new):
            new = _finished(new, bookmark.format)
            entries = parse_history(new, bookmark.format)
            return _appended(entries, bookmark, bookmark.offset + len(new), seal_of(before + new))
    file.seek(earliest)
    data = file.read()
    if earliest:
        data = _from_an_entry(data, bookmark.format)
    # A piece of a file says less of its format than the whole did.
    format = bookmark.format if earliest else format_of(as_written(data), name)
    finished = b""
    if format != "xonsh" and not data.startswith(_BYTE_ORDER_MARKS) and b"\n" in data:
        finished = _finished(data, format)
        data = finished if in_use else data
    seal = seal_of(data) if data == finished else ""
    entries = parse_history(data, format)
    return _placed(entries, bookmark._replace(format=format, offset=len(data), seal=seal))


def _continues(bookmark: Bookmark, before: bytes, new: bytes) -> bool:
    """Return whether the file is as it was up to the bookmark, and the rest can be read alone."""
    return (
        seal_of(before) == bookmark.seal
        and marked_format(new) in (None, bookmark.format)
        and not (bookmark.format == "fish" and fish.RESTATES in new)
    )


def _finished(data: bytes, format: str) -> bytes:
    """Return the data up to the end of its last whole entry."""
    unfinished, end = TEXT[format].UNFINISHED, data.rfind(b"\n") + 1
    while end and unfinished:
        start = data.rfind(b"\n", 0, end - 1) + 1
        if not unfinished.fullmatch(data[start:end].rstrip(b"\r\n")):
            break
        end = start
    return data[:end]


def _from_an_entry(data: bytes, format: str) -> bytes:
    """Drop the end of an entry that a cut has parted from its start, which may label a secret."""
    mark = getattr(TEXT[format], "MARK", None)
    found = mark.search(data, 1) if mark else None
    return data[found.start() :] if found else data.partition(b"\n")[2]


def _sessions(folder: Path) -> list[Entry]:
    """Return the entries of xonsh's session files. One that is being written costs only itself."""
    entries: list[Entry] = []
    for file in xonsh.sessions_in(folder):
        with suppress(BadInput, FileNotFoundError):
            entries += parse_history(file.read_bytes(), "xonsh")
    return sorted(entries, key=lambda found: found.time or 0)


def _appended(entries: list[Entry], bookmark: Bookmark, offset: int, seal: str) -> Reading:
    positions = range(bookmark.position + 1, bookmark.position + 1 + len(entries))
    after = bookmark.past(entries)._replace(
        position=positions.stop - 1,
        offset=offset,
        seal=seal,
        checksums=bookmark.checksums + checksums_of(entries),
    )
    return Reading(entries, positions, 0, False, after)


def _placed(entries: list[Entry], bookmark: Bookmark) -> Reading:
    """Find how many of a whole file's entries were read before, and number the rest after them."""
    checksums = checksums_of(entries)
    known = already_read(bookmark.checksums, checksums)
    dropped = max(0, bookmark.position - known)
    # A file caught empty in the middle of a rewrite must not cost the place.
    after = bookmark.past(entries)._replace(
        position=dropped + len(entries), checksums=checksums or bookmark.checksums
    )
    return Reading(entries, range(dropped + 1, after.position + 1), known, True, after)
