"""Runs, whoever ran them: listed by time, counted by day and folder, and seen among neighbours."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from heapq import merge
from itertools import islice
from typing import Any, NamedTuple

from fieldvault.core.dates import iso_of
from fieldvault.schemas.kinds import HISTORY, Kind
from fieldvault.schemas.kinds.history import RUN_FILTERS
from fieldvault.serve.search.scope import Scope, Where, all_of
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.references import Reference, reference

Record = dict[str, Any]
NEIGHBOURS = 5  # on each side
_SHOWN_CHARACTERS = 2000
NEIGHBOUR_CHARACTERS = 300
_CIRCUMSTANCES = ("cwd", "exit_status", "duration_ms", "host", "runner")
_LATEST_FIRST = "r.time DESC, r.position DESC, t.id"
_QUARTER_HOUR = 900  # every zone's midnight falls on one


class Found(NamedTuple):
    """A run, and the row of its command."""

    time: int
    kind: Kind
    row: int
    id: int
    text_key: int
    text: str
    circumstances: Record  # as a hit shows them

    def record(self, characters: int = _SHOWN_CHARACTERS, vault: str | None = None) -> Record:
        time = self.time if self.kind is HISTORY else 0
        place = reference(self.kind.reference, self.id, vault=vault, time=time)
        named = {"kind": self.kind.name, "reference": place}
        cut = {"command": self.text[:characters], "truncated": len(self.text) > characters}
        return named | cut | self.circumstances


def _select(snapshot: Snapshot, kind: Kind, where: Where, order: str) -> Iterator[Found]:
    known = ", ".join(f"r.{name}" for name in _CIRCUMSTANCES)
    rows = snapshot.db.execute(
        f"SELECT r.time, t.row, t.id, t.text_key, t.text, {known} {_joined(kind)}"
        f" WHERE {where.sql} ORDER BY {order}",
        where.values,
    )
    for time, row, id_, key, text, *values in rows:
        shown = {"date": iso_of(time or None), **dict(zip(_CIRCUMSTANCES, values, strict=True))}
        yield Found(time, kind, row, id_, key, text, shown | {"runner": shown["runner"] or "user"})


def _joined(kind: Kind) -> str:
    return f"FROM {kind.runs} r CROSS JOIN {kind.table} t ON t.row = r.command"


def _in_scope(scope: Scope, kind: Kind) -> Where:
    others = {name: sql for name, sql in kind.filters.items() if name not in RUN_FILTERS}
    return all_of(Where("NOT r.mirrored"), scope.conditions(RUN_FILTERS), scope.conditions(others))


def newest_runs(snapshot: Snapshot, scope: Scope) -> Iterator[Found]:
    """Yield every run in scope, the latest first and the undated last."""
    kinds = (kind for kind in scope.kinds if kind.runs)
    each = (_select(snapshot, kind, _in_scope(scope, kind), _LATEST_FIRST) for kind in kinds)
    return merge(*each, key=lambda run: -run.time)


def runs(snapshot: Snapshot, scope: Scope, limit: int = 200, offset: int = 0) -> list[Record]:
    """Return a page of the runs in scope, the latest first."""
    return [run.record() for run in islice(newest_runs(snapshot, scope), offset, offset + limit)]


def counts_by_day(snapshot: Snapshot, scope: Scope) -> dict[str, int]:
    """Count the dated runs in scope by their day in the local zone, the earliest first."""
    days: Counter[str] = Counter()
    for quarter, count in sorted(
        _counts(snapshot, scope, f"nullif(r.time / {_QUARTER_HOUR}, 0)").items()
    ):
        days[datetime.fromtimestamp(quarter * _QUARTER_HOUR).date().isoformat()] += count
    return dict(days)


def counts_by_folder(snapshot: Snapshot, scope: Scope) -> dict[str, int]:
    """Count the runs in scope whose folder is known, the busiest folder first."""
    return dict(_counts(snapshot, scope, "r.cwd").most_common())


def _counts(snapshot: Snapshot, scope: Scope, by: str) -> Counter[Any]:
    counts: Counter[Any] = Counter()
    for kind in (kind for kind in scope.kinds if kind.runs):
        where = all_of(_in_scope(scope, kind), Where(f"{by} NOT NULL"))
        # A left join costs nothing unless a filter asks about the command.
        joined = _joined(kind).replace("CROSS", "LEFT")
        sql = f"SELECT {by}, count(*) {joined} WHERE {where.sql} GROUP BY 1 ORDER BY 1"
        counts.update(dict(snapshot.db.execute(sql, where.values)))
    return counts


def last_run(snapshot: Snapshot, row: int, scope: Scope | None = None) -> Found:
    """Return the latest run in scope of the command in that row of history."""
    where = all_of(Where("r.command = ?", (row,)), (scope or Scope()).conditions(RUN_FILTERS))
    # The copy that a shell made of atuin's run may be a second later.
    return next(
        _select(snapshot, HISTORY, where, "r.mirrored, r.time DESC, r.position DESC LIMIT 1")
    )


def hit_keys(snapshot: Snapshot, row: int, scope: Scope) -> tuple[Record, int]:
    """Return the circumstances that a hit shows, and their time if a later run was filtered out."""
    run = last_run(snapshot, row, scope)
    is_latest = not scope.filters or run.time == last_run(snapshot, row).time
    return run.circumstances, 0 if is_latest else run.time


def context_of(snapshot: Snapshot, row: int, named: Reference) -> Record:
    """Return the run that a reference names, or else the latest, with those before and after it.

    Neighbours come from the same file and, where the file tells, from the same terminal.
    """
    at, file, position, session, total = snapshot.db.execute(
        "SELECT time, file, position, session, total FROM history_runs WHERE command = ?"
        " ORDER BY time IS NOT ?, mirrored, time DESC, position DESC LIMIT 1",
        (row, named.time),
    ).get
    place = "(r.time, r.file, r.position) {} (?, ?, ?)"
    same = Where("+r.file = ? AND r.session IS ? AND r.total IS NULL", (file, session))
    same = all_of(same, Where("r.time > 0" if at else "r.time = 0"))

    def beside(sign: str, way: str) -> list[Record]:
        if total is not None or (position < 0 and not at):  # its place was never known
            return []
        where = all_of(Where(place.format(sign), (at, file, position)), same)
        order = f"r.time {way}, r.file {way}, r.position {way} LIMIT {NEIGHBOURS}"
        return [
            run.record(NEIGHBOUR_CHARACTERS, named.vault)
            for run in _select(snapshot, HISTORY, where, order)
        ]

    itself = Where(f"{place.format('=')} AND r.command = ?", (at, file, position, row))
    return {
        "run": next(_select(snapshot, HISTORY, itself, "1")).circumstances,
        "before": beside("<", "DESC")[::-1],
        "after": beside(">", "ASC"),
    }


def described(run: Record) -> str:
    """Return what is known of a run as one line for people, with its time in the local zone."""
    status, spent, runner = run.get("exit_status"), run.get("duration_ms"), run.get("runner")
    facts = (
        run["date"] and f"{datetime.fromisoformat(run['date']).astimezone():%Y-%m-%d %H:%M}",
        run.get("cwd"),
        status and f"exit {status}",
        spent and spent >= 1000 and f"{spent / 1000:,.0f} s",
        runner not in (None, "user") and f"by {runner}",
    )
    return "  ".join(str(fact) for fact in facts if fact)
