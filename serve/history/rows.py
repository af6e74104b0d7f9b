"""Adding runs to history's tables. A build does it to a candidate, and a reader in memory."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import apsw

from fieldvault.core.ids import text_key
from fieldvault.core.shell.templates import history_template_of
from fieldvault.schemas.catalogue import Catalogue
from fieldvault.schemas.history import CIRCUMSTANCES, Run, Source, history_id
from fieldvault.schemas.kinds import HISTORY
from fieldvault.serve.search.explain import define_gloss

_SAME_RUN_SECONDS = 2  # atuin and its shell each read the clock
_SUMMARY = "first_seen, last_seen, position, occurrences, failed, source, shell, redacted"
# A shell reports a signal as 128 and its number. Ctrl-C and Ctrl-Z end commands that were working.
_NO_FAILURE = (None, 0, 130, 148)


class _Stored(NamedTuple):
    time: int
    file: int
    position: int
    exit_status: int | None
    total: int | None
    has_folder: bool
    mirrored: bool


def add_runs(
    db: apsw.Connection,
    batches: Iterable[Sequence[Any]],
    sources: Iterable[Source],
    catalogue: Catalogue,
) -> int:
    """Add batches of `Run`, or replace those that are there. Count the new commands."""
    files = {source.number: source for source in sources}
    row = last_row = int(db.execute("SELECT coalesce(max(row), 0) FROM history").get)
    rows: dict[int, int] = {}  # by public id
    repeated = set()
    for batch in batches:
        commands, runs = [], []
        for text, time, file, position, *known in batch:
            public = history_id(text)
            found = rows.get(public) or (last_row and _row_of(db, public))
            if found or known[-1] is not None:
                repeated.add(found or row + 1)
            if not found:
                found = rows[public] = row = row + 1
                tool, *others = catalogue.tools_of(text) or [""]
                derived = text_key(text), tool, " ".join(others), history_template_of(text)
                summary = time or None, time or None, position, 1, known[1] not in _NO_FAILURE
                commands.append((row, text, public, *derived, *summary, *files[file][1:]))
            runs.append((time, file, position, found, *known))
        db.executemany(
            "INSERT INTO history (row, text, id, text_key, tool, other_tools, template,"
            f" {_SUMMARY})"
            f" VALUES (?, ?, ?, ?, nullif(?, ''), nullif(?, ''), nullif(?, ?2){', ?' * 8})",
            commands,
        )
        db.executemany(
            f"REPLACE INTO history_runs (time, file, position, command, {CIRCUMSTANCES}, total)"
            f" VALUES (?{', ?' * (len(Run._fields) - 1)})",
            runs,
        )
    define_gloss(db, catalogue)
    words = HISTORY.index_rows(db, "t.row > :last", {"last": last_row})
    db.executemany("INSERT INTO history_fts (rowid, text, gloss) VALUES (?, ?, ?)", words)
    _summarise(db, repeated, files)
    return row - last_row


def _row_of(db: apsw.Connection, public: int) -> int | None:
    row: int | None = db.execute("SELECT row FROM history WHERE id = ?", (public,)).get
    return row


def _summarise(db: apsw.Connection, rows: set[int], files: dict[int, Source]) -> None:
    """Bring these commands up to date with their runs."""
    stored = db.execute(
        "SELECT command, time, file, position, exit_status, total, cwd NOT NULL, mirrored"
        " FROM history_runs WHERE command IN (SELECT value FROM json_each(?))"
        " ORDER BY command, time, file, position",
        (str([*rows]),),
    )
    summaries, marks = [], []
    for row, group in groupby(stored, itemgetter(0)):
        runs = [_Stored(*run[1:]) for run in group]
        first = next((run.time for run in runs if run.time), None)
        statuses = {run.exit_status for run in runs}
        failed = 0 not in statuses and not statuses.issubset(_NO_FAILURE)
        holders = [files[number] for number in sorted({run.file for run in runs})]
        origin = holders[0].name, holders[0].shell, any(file.redacted for file in holders)
        last = runs[-1].time or None, runs[-1].position
        summaries.append((first, *last, _count(runs), failed, *origin, row))
        mirrored = _mirrored(runs)
        marks += [
            (run in mirrored, *run[:3], row) for run in runs if run.mirrored != (run in mirrored)
        ]
    db.executemany(f"UPDATE history SET ({_SUMMARY}) = (?{', ?' * 7}) WHERE row = ?", summaries)
    db.executemany(
        "UPDATE history_runs SET mirrored = ? WHERE (time, file, position, command) = (?, ?, ?, ?)",
        marks,
    )


def _count(runs: list[_Stored]) -> int:
    """Return the largest count that one file knows: files overlap, atuin's with its shell's."""
    counts = Counter(run.file for run in runs if run.total is None)
    for file in {run.file for run in runs if run.total is not None}:
        totals = [run for run in runs if run.file == file and run.total is not None]
        last = totals[-1].time
        since = sum(run.file == file and run.time > last for run in runs) if last else 0
        counts[file] = max(counts[file], sum(run.total or 0 for run in totals) + since)
    return max(counts.values())


def _mirrored(runs: list[_Stored]) -> set[_Stored]:
    """Return the runs of one command that another file holds too, and knows as much of or more."""

    def origin(run: _Stored) -> tuple[bool, int]:
        return run.total is not None, run.file

    if len({*map(origin, runs)}) == 1:
        return set()
    mirrored = set()
    seen: defaultdict[int, list[set[object]]] = defaultdict(list)  # who saw each run, by its time
    for run in sorted(runs, key=lambda run: (not run.has_folder, origin(run), run.time)):
        times = range(run.time - _SAME_RUN_SECONDS, run.time + _SAME_RUN_SECONDS + 1)
        near = (holders for time in times for holders in seen.get(time, ()))
        if run.time and (holders := next((one for one in near if origin(run) not in one), None)):
            holders.add(origin(run))
            mirrored.add(run)
        else:
            seen[run.time].append({origin(run)})
    return mirrored
