"""From a history file into kept history, so that every run is counted once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path

from fieldvault.core.histfile.bookmark import Reading, stamp_of
from fieldvault.core.histfile.reading import read_history
from fieldvault.core.startup import CollectorPaused
from fieldvault.core.terminal import notify
from fieldvault.pipeline.embed.cache import forget_vectors
from fieldvault.pipeline.sources.history import format_1
from fieldvault.pipeline.sources.history.kept import File, KeptHistory
from fieldvault.schemas.history import Run
from fieldvault.serve.history.rules import MAX_COMMAND_CHARACTERS

_SHORT = 5  # Command Vault reports trivial commands under this length apart
# When more rows than this are gone from a database, it was more likely reset than tidied.
_FEW_DELETED, _MOST_DELETED = 10, 0.3


@dataclass
class Tally:
    """What an import did with a file's entries."""

    path: str
    shell: str
    processed: int
    damaged: int
    skipped: Counter[str] = field(default_factory=Counter)  # by the reason
    admitted: Counter[str] = field(default_factory=Counter)  # by the text
    masked: set[str] = field(default_factory=set)  # the texts in which something was redacted


@CollectorPaused()
def import_file(
    kept: KeptHistory,
    path: Path,
    *,
    since: int | None = None,
    afresh: bool = False,
    follow: bool = False,
) -> Tally:
    """Add the file's runs that are not kept yet.

    `afresh` undoes an earlier `since` or clear. To `follow` a file is to read only its new end.
    """
    stamp = stamp_of(str(path))  # before reading, so that a write meanwhile is seen next time
    file = kept.file_at(path)
    if afresh:
        file = file._replace(since=None, cleared_times=frozenset(), undated_cleared=False)
    if since is not None:
        file = file._replace(since=since)
    if file.rules == format_1.RULES:
        file, reading = format_1.mend(kept, file)
    else:
        only_new = follow and file.since is None and file.rules == kept.rules.digest
        reading = read_history(path, file.bookmark, only_new=only_new, in_use=follow)
    runs = kept.rules.runs(file.path, file.number, reading)
    tally = _tally(path, reading, runs)
    runs = _since(runs, file.since, tally)
    tally.admitted.update(run.text for run in runs)
    new = _reconcile(kept, file, reading, runs, stamp)
    kept.add(_not_forgotten(new, file, reading, tally))
    shell, bookmark = reading.bookmark.format, reading.bookmark
    kept.save(file._replace(shell=shell, stamp=stamp, rules=kept.rules.digest, bookmark=bookmark))
    return tally


def _tally(path: Path, reading: Reading, runs: list[Run]) -> Tally:
    entries = reading.entries
    tally = Tally(str(path), reading.bookmark.format, len(entries), sum(e.damaged for e in entries))
    texts = {run.position: run.text for run in runs}
    for position, (command, *_) in zip(reading.positions, entries, strict=True):
        if (text := texts.get(position)) is None:
            is_long, is_short = len(command) > MAX_COMMAND_CHARACTERS, len(command) < _SHORT
            tally.skipped["too_long" if is_long else "short" if is_short else "blocklist"] += 1
        elif text != command:
            tally.masked.add(text)
    return tally


def _since(runs: list[Run], since: int | None, tally: Tally) -> list[Run]:
    """Return all the runs of the commands that were run since then."""
    if since is None:
        return runs
    recent = [run.text for run in runs if run.time and run.time >= since]
    tally.skipped["before_since"] = len(runs) - len(recent)
    wanted = set(recent)
    admitted = [run for run in runs if run.text in wanted]
    tally.admitted.subtract(run.text for run in admitted if not run.time or run.time < since)
    return admitted


def _reconcile(
    kept: KeptHistory, file: File, reading: Reading, runs: list[Run], stamp: str
) -> list[Run]:
    """Update the kept runs that the file holds again, and return those of its runs that are new.

    A dated run is known by its time, and an undated one by having been there at the last reading.
    """
    first_new = reading.first_new
    if reading.is_whole:
        stored = kept.runs("file = ? AND total IS NULL", file.number)
    else:
        unfinished = kept.runs("file = ? AND cwd NOT NULL AND exit_status IS NULL", file.number)
        stored = {n: run for n, run in unfinished.items() if run.position in file.bookmark.running}
    if not stored:
        return runs
    seen = [run for run in runs if run.position < first_new or (run.time and reading.is_whole)]
    pairs = _pair(stored, seen, lambda run: run[:4])
    pairs |= _pair(stored, seen, lambda run: run[:2])
    # Other rules may mask one command otherwise, and kept text cannot be unmasked to tell.
    masked = {number: run for number, run in stored.items() if "{" in run.text}
    pairs |= _pair(masked, seen, lambda run: run.position < first_new and _outline(run))
    moves = reading.is_database  # a shell's own file has no lasting numbers for its entries
    updates = {
        number: read._replace(position=read.position if moves or old.position < 0 else old.position)
        for number, (old, read) in pairs.items()
    }
    kept.update({n: run for n, run in updates.items() if run[1:] != pairs[n][0][1:]})
    if reading.is_database and stamp.split()[:1] == (file.stamp or "").split()[:1]:  # its inode
        gone = {n: run for n, run in stored.items() if n not in pairs}
        _drop_deleted(kept, file, gone, len(pairs) if reading.is_whole else None)
    paired = {read.position for _, read in pairs.values()}
    return [run for run in runs if run.position not in paired]


def _outline(run: Run) -> Hashable:
    return run.time, run.text.split(maxsplit=1)[0].partition("=")[0]


def _pair(
    stored: dict[int, Run], read: list[Run], key: Callable[[Run], Hashable]
) -> dict[int, tuple[Run, Run]]:
    """Take out of both, and return by number, the runs with equal keys. The latest go first."""
    numbers = defaultdict(list)
    for number, run in sorted(stored.items(), key=lambda item: item[1].position):
        numbers[key(run)].append(number)
    pairs, unpaired = {}, []
    for run in reversed(read):
        if (found := key(run)) and numbers.get(found):
            number = numbers[found].pop()
            pairs[number] = stored.pop(number), run
        else:
            unpaired.append(run)
    read[:] = reversed(unpaired)
    return pairs


def _drop_deleted(kept: KeptHistory, file: File, gone: dict[int, Run], left: int | None) -> None:
    """Forget the runs that the user has deleted from a database."""
    since, is_kept = file.since or 0, kept.rules.is_kept  # the others were not looked for
    gone = {number: run for number, run in gone.items() if run.time >= since and is_kept(run.text)}
    if left is not None and len(gone) > max(_FEW_DELETED, (left + len(gone)) * _MOST_DELETED):
        notify(f"{len(gone):,} runs are gone from {file.path}. So many are not forgotten unasked.")
    elif gone:
        kept.delete(gone)
        kept.has_forgotten = True
        forget_vectors(kept.store, {run.text for run in gone.values()} - kept.texts())


def _not_forgotten(runs: list[Run], file: File, reading: Reading, tally: Tally) -> list[Run]:
    def is_forgotten(run: Run) -> bool:
        if run.time:
            return run.time in file.cleared_times
        return file.undated_cleared and run.position < reading.first_new

    forgotten = [*filter(is_forgotten, runs)]
    tally.skipped["cleared"] = len(forgotten)
    tally.admitted.subtract(run.text for run in forgotten)
    return [run for run in runs if not is_forgotten(run)] if forgotten else runs
