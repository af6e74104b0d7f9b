"""What was run, the latest first, with the counts for a calendar and for a choice of folders."""

from collections.abc import Mapping
from datetime import date, datetime, time
from itertools import islice

from fieldvault.core.errors import BadInput, NotFound
from fieldvault.serve.history.fresh import with_fresh_history
from fieldvault.serve.history.runs import (
    context_of,
    counts_by_day,
    counts_by_folder,
    newest_runs,
    runs,
)
from fieldvault.serve.search.hybrid.federation import LOCAL, member
from fieldvault.serve.search.paging import Record
from fieldvault.serve.search.scope import Scope
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.snapshot.references import parse_reference
from fieldvault.serve.web.commands import command_named
from fieldvault.serve.web.parameters import MAX_SHOWN, whole_number
from fieldvault.serve.web.render.code import Command, Painter

_FILTERS = ("cwd", "outcome", "runner", "tool")
_BATCH = 100
_LEAD = 20  # runs shown above the one that is opened


def timeline_page(vault: Vault, given: Mapping[str, str]) -> Record:
    """Return `shown` runs from number `start`, or from just above the one that `at` names."""
    name = given.get("vault", LOCAL)
    snapshot = with_fresh_history(member(vault, name))
    filters: Record = {key: given.get(key) for key in _FILTERS}
    scope = Scope(**filters, **_bounds(given.get("day")))
    shown = whole_number(given, "shown", _BATCH, MAX_SHOWN)
    at = given.get("at")
    if at and "day" not in given:
        start, found = 0, _neighbours(snapshot, at)
    else:
        place = _place(snapshot, scope, at) if at else 0
        start = whole_number(given, "start", max(place - _LEAD, 0))
        found = runs(snapshot, scope, shown + 1, start)
    painter = Painter()
    listed = [_run(snapshot, run, name, painter) for run in found[:shown]]
    return {
        "runs": listed,
        "start": start,
        "hasMore": len(found) > shown,
        "target": next((n for n, run in enumerate(found) if at and _is_named(run, at)), None),
        "days": counts_by_day(snapshot, Scope(**filters)),
        "folders": list(counts_by_folder(snapshot, Scope()).items()),
    }


def _bounds(day: str | None) -> Record:
    """Return the first and last second of a day where this machine is."""
    if not day:
        return {}
    try:
        ends = (datetime.combine(date.fromisoformat(day), at) for at in (time.min, time.max))
        first, last = (end.astimezone().isoformat(timespec="seconds") for end in ends)
    except (ValueError, OverflowError, OSError):
        raise BadInput("`day` must be a date such as 2025-01-31.") from None
    return {"after": first, "before": last}


def _is_named(run: Record, at: str) -> bool:
    own, named = parse_reference(run["reference"]), parse_reference(at)
    return own[:2] == named[:2] and named.time in (None, own.time)


def _place(snapshot: Snapshot, scope: Scope, at: str) -> int:
    records = (run.record(0) for run in islice(newest_runs(snapshot, scope), 100 * MAX_SHOWN))
    return next((place for place, run in enumerate(records) if _is_named(run, at)), 0)


def _neighbours(snapshot: Snapshot, at: str) -> list[Record]:
    """Return a run among those typed around it, which is all the place that an undated one has."""
    named = parse_reference(at)
    row = snapshot.db.execute("SELECT row FROM history WHERE id = ? LIMIT 1", (named.id,)).get
    if row is None:
        raise NotFound("This command is no longer in the history.")
    around = context_of(snapshot, row, named)
    itself = {"kind": "history", "reference": at, "truncated": True, **around["run"]}
    return [*around["before"], itself, *around["after"]][::-1]


def _run(snapshot: Snapshot, run: Record, vault: str, painter: Painter) -> Record:
    reference = run["reference"]
    if vault != LOCAL and not parse_reference(reference).vault:
        reference = f"{vault}/{reference}"
    is_whole = not run["truncated"]
    command = (
        Command(reference, run["command"], "bash")
        if is_whole
        else command_named(snapshot, reference)
    )
    day = run["date"] and datetime.fromisoformat(run["date"]).astimezone().date().isoformat()
    return run | {"reference": reference, "day": day, "command": painter.command(command)}
