"""From a history file into kept history, so that every run is counted once."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any

from fieldvault.core.startup import CollectorPaused
from fieldvault.pipeline.sources.history.checksums import ANCHOR, already_read, checksums_of
from fieldvault.pipeline.sources.history.formats import read_history
from fieldvault.pipeline.sources.history.formats.entry import Entry
from fieldvault.pipeline.sources.history.kept import (
    RUNS_COLUMNS,
    File,
    KeptHistory,
    history_id,
    runs_from,
    stamp_of,
)
from fieldvault.pipeline.sources.history.runs import Runs, unpack

MAX_COMMAND_CHARACTERS = 1_000_000
_SHORT = 5  # Command Vault reports trivial commands under this length apart
# Where a run has no date, these stand for it.
_UNDATED_OLD, _UNDATED_NEW = -2, -1


@dataclass
class Tally:
    path: str
    shell: str
    processed: int = 0
    trivial: int = 0
    short: int = 0
    duplicate: int = 0
    too_early: int = 0
    too_long: int = 0
    cleared: int = 0
    damaged: int = 0
    redacted: int = 0
    added: list[int] = field(default_factory=list)  # ids


@CollectorPaused()
def import_file(
    kept: KeptHistory,
    path: Path,
    *,
    since: int | None = None,
    afresh: bool = False,
    new_only: bool = False,
) -> Tally:
    """Add the file's runs that are not kept yet. `afresh` undoes an earlier `since` or clear."""
    stamp = stamp_of(str(path))  # before reading, so that a write meanwhile is seen next time
    shell, found = read_history(path)
    entries = list(found)
    file = kept.file_at(path, shell)
    if afresh:
        file = file._replace(since=None, cleared_times="", undated_cleared=False)
    if since is not None:
        file = file._replace(since=since)
    checksums = checksums_of(entries)
    known = already_read(file.checksums, checksums)
    tail_only = (
        new_only
        and file.since is None
        and file.rules == kept.rules.digest
        and len(file.checksums) >= ANCHOR
        and checksums.startswith(file.checksums)
    )
    for position, mask in kept.rules.key_lines(file.path, (one.command for one in entries)).items():
        entries[position] = entries[position]._replace(command=mask)
    if tail_only:
        del entries[:known]
        known = 0
    tally = Tally(str(path), shell, processed=len(entries))
    times = _times_by_command(entries, known, file, kept, tally)
    del entries
    masked = _redact(times, file, kept)
    kept.write(_changed_rows(kept, file, times, masked, _appended if tail_only else _reread, tally))
    # A file caught empty in the middle of a rewrite must not cost the place.
    checksums = checksums or file.checksums
    kept.save(file._replace(stamp=stamp, rules=kept.rules.digest, checksums=checksums))
    return tally


def _times_by_command(
    entries: list[Entry], known: int, file: File, kept: KeptHistory, tally: Tally
) -> dict[str, list[int]]:
    times = defaultdict(list)
    cleared = set(unpack(file.cleared_times))
    is_trivial = kept.rules.is_trivial
    for position, (command, time, damaged) in enumerate(entries):
        tally.damaged += damaged
        if time is None:
            time = _UNDATED_OLD if position < known else _UNDATED_NEW
        if time in cleared or (time == _UNDATED_OLD and file.undated_cleared):
            tally.cleared += 1
        elif len(command) > MAX_COMMAND_CHARACTERS:
            tally.too_long += 1
        elif command and not is_trivial(command):
            times[command].append(time)
        elif len(command) < _SHORT:
            tally.short += 1
        else:
            tally.trivial += 1
    return times


def _redact(times: dict[str, list[int]], file: File, kept: KeptHistory) -> set[str]:
    """Key `times` by redacted text. Returns the texts in which something was masked."""
    commands = list(times)
    masked = set()
    for command, text in zip(commands, kept.rules.redacted(file.path, commands), strict=True):
        if text != command:
            times.setdefault(text, []).extend(times.pop(command))
            masked.add(text)
    return masked


def _appended(before: Runs, read: Runs, new_undated: int) -> Runs:
    return before.plus(read)


def _reread(before: Runs, read: Runs, new_undated: int) -> Runs:
    """Dated runs are known by their dates, and undated ones by their place in the file."""
    return before._replace(undated=before.undated + new_undated).union(read)


def _changed_rows(
    kept: KeptHistory,
    file: File,
    times: dict[str, list[int]],
    masked: set[str],
    combine: Callable[[Runs, Runs, int], Runs],
    tally: Tally,
) -> Iterator[tuple[int | None, int, int, str, Runs]]:
    lookup = kept.db.cursor()
    query = f"SELECT rowid, file, text, {RUNS_COLUMNS} FROM commands WHERE id = ?"
    is_first = lookup.execute("SELECT 1 FROM commands LIMIT 1").get is None
    # In the order of the index, which then fills without a random write.
    ordered = sorted(zip(map(history_id, times), times, strict=True), key=itemgetter(0))
    for public, text in ordered:
        seen = times.pop(text)
        read = Runs(dated := sorted([time for time in seen if time > 0]), len(seen) - len(dated))
        admitted = len(seen)
        if file.since is not None:
            admitted = sum(time >= file.since for time in dated)
            tally.too_early += len(seen) - admitted
            if not admitted:
                continue
        holders: list[Any] = [] if is_first else lookup.execute(query, (public,)).fetchall()
        tally.duplicate += admitted - (not holders)
        if not holders:
            tally.added.append(public)
            tally.redacted += text in masked
        own = [row for row in holders if row[1:3] == (file.number, text)]
        if not own:
            yield None, public, file.number, text, read
            continue
        before = runs_from(*own[0][3:])
        if (after := combine(before, read, seen.count(_UNDATED_NEW))) != before:
            yield own[0][0], public, file.number, text, after
