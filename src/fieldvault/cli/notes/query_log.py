"""The searches that found nothing, or nothing good."""

import click

from fieldvault.cli.base import Session, command
from fieldvault.cli.console import counted, report
from fieldvault.core.dates import parse_period
from fieldvault.serve.notes import query_log
from fieldvault.serve.notes.records import timestamp

_COUNT = click.IntRange(min=1)


@command("query-log")
@click.option(
    "--top-empty",
    is_flag=True,
    expose_value=False,
    help="Group the misses by query. This is the default.",
)
@click.option("--misses", is_flag=True, help="List the latest misses, oldest first.")
@click.option("--tail", type=_COUNT, metavar="N", help="List the last N searches, hits too.")
@click.option(
    "--min-score", default=0.3, show_default=True, help="A lower best similarity is a miss."
)
@click.option("--since", metavar="DATE", help="Only misses on or after this day.")
@click.option("--limit", type=_COUNT, default=20, show_default=True, help="The most lines to show.")
@click.option("--clear", is_flag=True, help="Delete the log.")
def query_log_command(
    session: Session,
    misses: bool,
    tail: int | None,
    min_score: float,
    since: str | None,
    limit: int,
    clear: bool,
) -> None:
    """Show what assistants searched for in vain. Set VAULT_QUERY_LOG=1 for the server."""
    if clear:
        files = [file for file in query_log.log_files(session.settings) if file.exists()]
        for file in files:
            file.unlink()
        return report(session, {"deleted": len(files)}, [f"Deleted {counted(len(files), 'file')}."])

    entries = list(query_log.entries(session.settings))
    nothing = "No misses." if entries else "The log is empty. Set VAULT_QUERY_LOG=1 for the server."
    if tail:
        return report(session, entries[-tail:], map(_line, entries[-tail:]), nothing)

    start = timestamp(parse_period(since, "--since").first) if since else ""
    missed = [e for e in entries if e["timestamp"] >= start and query_log.is_miss(e, min_score)]
    if misses:
        return report(session, missed[-limit:], map(_line, missed[-limit:]), nothing)
    groups = query_log.grouped(missed)[:limit]
    lines = (f"{g['count']:5}  {g['lastSeen'][:10]}  {g['query']}" for g in groups)
    return report(session, groups, lines, nothing)


def _line(entry: query_log.Entry) -> str:
    found = counted(entry["resultCount"], "result")
    best = "" if entry["topScore"] is None else f", best {entry['topScore']:.2f}"
    return f"{entry['timestamp']}  {entry['tool']}  {entry['query']}  ({found}{best})"
