"""Questions about shell history."""

from functools import partial
from typing import Any

from fieldvault.core.dates import epoch_of, iso_of
from fieldvault.core.errors import BadInput
from fieldvault.schemas.history import file_paths
from fieldvault.schemas.kinds import HISTORY
from fieldvault.schemas.store import read_json
from fieldvault.schemas.tools.history import HISTORY_STATS, SEARCH_HISTORY
from fieldvault.serve.history.fresh import notice_of, with_fresh_history
from fieldvault.serve.history.runs import last_run
from fieldvault.serve.search.keyword import Match, Ranking
from fieldvault.serve.search.paging import Pager, Record, hit
from fieldvault.serve.search.scope import Scope
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.snapshot.references import reference
from fieldvault.serve.tools.operation import Operation


def ranking(snapshot: Snapshot, query: str | None, tool: str | None, since: str | None) -> Ranking:
    """Return the commands that hold the query's words, the most recently run first."""
    scope = Scope(tool_part=tool, after=iso_of(epoch_of(since, "since")))
    return Ranking(snapshot, HISTORY, query, scope.where(snapshot, HISTORY))


def history_record(snapshot: Snapshot, row: int) -> Record:
    """Return a command as Command Vault shows it, with the circumstances of its last run."""
    public, tool, text, template, first, last, count, shell = snapshot.db.execute(
        "SELECT id, tool, text, template, first_seen, last_seen, occurrences, shell"
        " FROM history WHERE row = ?",
        (row,),
    ).get
    run = last_run(snapshot, row).circumstances
    return {
        "id": public,
        "tool": tool,
        "sanitized_command": text,
        "template": template or text,
        "first_seen": iso_of(first),
        "last_seen": iso_of(last),
        "occurrence_count": count,
        "source": "history",
        "shell": shell,
        **{key: run[key] for key in ("date", "cwd", "exit_status")},
    }


def _hit(snapshot: Snapshot, match: Match) -> Record:
    named = {"reference": reference(HISTORY.reference, match.id)}
    return hit(HISTORY.name, named | history_record(snapshot, match.row))


def search_history(
    vault: Vault,
    *,
    query: str | None,
    tool: str | None,
    since: str | None,
    limit: int,
    max_chars: int,
    cursor: str | None,
) -> Record:
    pager = Pager(vault, ["history", query or "", tool, since], cursor, with_fresh_history)
    snapshot = pager.snapshot
    found = ranking(snapshot, query, tool, since)
    dated = snapshot.derived(_dated_rows) or _dated_rows(snapshot)  # only fresh ones may have dates
    if since is not None and not dated:
        raise BadInput("No command in history has a date.", hint="Search again without `since`.")
    notice = f"{dated} commands have a date; when any others ran is unknown."
    notice = " ".join(filter(None, (notice, notice_of(snapshot))))
    return pager.ranked_page(found, partial(_hit, snapshot), limit, max_chars, notice)


def _dated_rows(snapshot: Snapshot) -> int:
    return int(snapshot.db.execute("SELECT count(*) FROM history WHERE last_seen NOT NULL").get)


def _statistics(snapshot: Snapshot) -> Record:
    db = snapshot.db
    total, first, last = db.execute(
        "SELECT count(*), min(first_seen), max(last_seen) FROM history"
    ).get
    tools = db.execute(
        "SELECT tool, count(*) FROM history WHERE tool NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1"
    ).fetchall()
    paths = read_json(file_paths(snapshot.store), {}) if snapshot.store else {}
    files = db.execute("SELECT source, count(*) FROM history GROUP BY 1 ORDER BY 2 DESC, 1")
    return {
        "total_commands": total,
        "unique_tools": len(tools),
        "date_range": {"first": iso_of(first), "last": iso_of(last)},
        "by_source_file": {paths.get(name, name): count for name, count in files},
        "top_tools": [{"tool": tool, "count": count} for tool, count in tools[:10]],
        "records_with_timestamps": snapshot.derived(_dated_rows),
    }


def history_stats(vault: Vault) -> Record:
    return dict(vault.snapshot().derived(_statistics))


def summary(snapshot: Snapshot) -> dict[str, Any] | None:
    """Return the `history` of the whole vault's statistics."""
    statistics = snapshot.derived(_statistics)
    if not statistics["total_commands"]:
        return None
    return {
        "total": statistics["total_commands"],
        "unique_tools": statistics["unique_tools"],
        "top_tools": statistics["top_tools"][:5],
        "sources": statistics["by_source_file"],
    }


OPERATIONS = (Operation(SEARCH_HISTORY, search_history), Operation(HISTORY_STATS, history_stats))
