"""Kept history as format 1 had it: migrating its tables, and mending what its parsers misread."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from fieldvault.core.histfile.bookmark import (
    Bookmark,
    Reading,
    already_read,
    checksums_of,
    stamp_of,
)
from fieldvault.core.histfile.entry import Entry, entry
from fieldvault.core.histfile.formats import bash
from fieldvault.core.histfile.reading import as_written, parse_history, read_history
from fieldvault.pipeline.sources.history.kept import SCHEMA, File, KeptHistory
from fieldvault.pipeline.sources.history.totals import runs_of_total
from fieldvault.schemas.history import Run

RULES = "format 1"  # in place of a file's rules, until it has been read again
_COMMANDS = """SELECT id, file, shown NOT NULL, text, times, undated,
    inherited, inherited_first, inherited_last FROM commands ORDER BY id, file, shown IS NULL"""


def migrate(kept: KeptHistory) -> None:
    """Turn each command's times and counts into runs, within the caller's transaction.

    Their order and circumstances were not kept. They come back when the file is next read.
    """
    db = kept.db
    files = db.execute("SELECT * FROM files").fetchall()
    db.execute(f"DROP TABLE files; {SCHEMA}")
    for row in files:
        kept.save(_file(*row))
    kept.add(_runs(db.execute(_COMMANDS)))
    db.execute("DROP TABLE commands")
    kept.note("rules", "")


def _file(*row: Any) -> File:
    number, path, name, shell, stamp, _, since, undated_cleared, checksums, cleared = row
    stamp = stamp and stamp_of(path) and f"{stamp} unread"
    bookmark = (
        Bookmark() if shell == "atuin" else Bookmark(shell, len(checksums), checksums=checksums)
    )
    times = frozenset(map(int, cleared.split()))
    return File(
        number, path, name, shell, stamp, bookmark, RULES, since, times, bool(undated_cleared)
    )


def _runs(rows: Iterable[Any]) -> Iterator[Run]:
    unknown = count(-1, -1)  # positions
    for (_, file), group in groupby(rows, itemgetter(0, 1)):
        # A file that was read again under a new rule has its runs twice: unmasked, and masked.
        unmasked: Counter[int] = Counter()
        for _, _, is_hidden, text, dated, undated, *total in group:
            times = Counter([*map(int, dated.split()), *[0] * undated])
            for time in (times if is_hidden else times - unmasked).elements():
                yield Run(text, time, file, next(unknown))
            unmasked += times
            if total[0]:
                yield from runs_of_total(text, file, next(unknown), *total)


def mend(kept: KeptHistory, file: File) -> tuple[File, Reading]:
    """Read a file for the first time since format 1, and replace what was misread from it.

    Format 1 joined undated lines to the dated one before them, and took some files for another
    shell's. What the file no longer holds stays as it is.
    """
    path = Path(file.path)
    reading = read_history(path, file.bookmark)
    if reading.is_database or file.shell == "atuin":
        return file, reading
    before = [*_as_misread(path.read_bytes(), file.shell)]
    right = {one[:2] for one in reading.entries}
    wrong = [one for one in before if one[:2] not in right]
    if not wrong:
        return file, reading
    numbers, lines = _misread_runs(kept, file, wrong)
    kept.delete(numbers)
    # The bookmark counts entries as they were misread, so what is new is counted that way too.
    unread = before[already_read(file.bookmark.checksums, checksums_of(before)) :]
    reading = _placed_again(reading, file, unread)
    if file.cleared_times or file.undated_cleared:  # so only what was kept may take a new form
        kept.add(_parts_of(kept, file, reading, lines))
        times = {one.time for one in reading.entries[: reading.known] if one.time}
        file = file._replace(cleared_times=file.cleared_times | times, undated_cleared=True)
    return file, reading


def _as_misread(data: bytes, shell: str) -> Iterator[Entry]:
    if shell != "bash":
        yield from parse_history(data, shell)
        return
    for stamp, lines in bash.blocks(as_written(data)):
        is_one = stamp and (len(lines) <= bash.MAX_LINES_OF_ONE_COMMAND or b"<<" in lines[0])
        first, *rest = [b"\n".join(lines)] if is_one else lines
        found = (entry(first, stamp), *map(entry, rest))
        yield from (one for one in found if one.command or one.damaged)


def _misread_runs(kept: KeptHistory, file: File, wrong: list[Entry]) -> tuple[list[int], set[str]]:
    """Return the numbers of the runs that those entries left, and the lines in them."""
    texts = kept.rules.redacted(file.path, [one.command for one in wrong])
    whole = {(text, one.time or 0) for text, one in zip(texts, wrong, strict=True)}
    # Each build saw the last entry with a few more lines joined to it.
    grown = {time: text for text, time in whole if time}
    found = {
        number: text
        for number, text, time, *_ in kept.rows("file = ? AND total IS NULL", file.number)
        if (text, time) in whole or ("\n" in text and grown.get(time, "").startswith(f"{text}\n"))
    }
    return [*found], {line.strip() for text in found.values() for line in text.split("\n")}


def _placed_again(reading: Reading, file: File, unread: list[Entry]) -> Reading:
    lines = sum(one.command.count("\n") + 1 for one in unread)
    known = len(reading.entries)
    while lines > 0 and known:
        known -= 1
        lines -= reading.entries[known].command.count("\n") + 1
    dropped = max(0, file.bookmark.position - known)
    bookmark = reading.bookmark._replace(position=dropped + len(reading.entries))
    positions = range(dropped + 1, bookmark.position + 1)
    return reading._replace(known=known, positions=positions, bookmark=bookmark)


def _parts_of(kept: KeptHistory, file: File, reading: Reading, lines: set[str]) -> Iterator[Run]:
    """Yield the runs that the misread ones were made of, less those that are kept already."""
    held = Counter(row[1:3] for row in kept.rows("file = ?", file.number))
    for run in kept.rules.runs(file.path, file.number, reading):
        if run.position < reading.first_new and run.text.split("\n")[0].rstrip("`\\") in lines:
            held[run[:2]] -= 1
            if held[run[:2]] < 0:
                yield run
