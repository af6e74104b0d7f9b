"""`vault history`. Each command imports what it needs, so that a search loads no parser."""

from typing import Any

import click

from fieldvault.cli.base import Group, Session, command, words_argument
from fieldvault.cli.console import counted, report, report_json
from fieldvault.cli.options import clamped, option_for, paged
from fieldvault.core.terminal import notify
from fieldvault.schemas.tools.history import SEARCH_HISTORY
from fieldvault.serve.history.fresh import with_fresh_history
from fieldvault.serve.tools.history import history_record, history_stats, ranking

_CHANGES_SHOWN = 50


@click.group("history", cls=Group)
def history_command() -> None:
    """Import, search and forget shell history."""


@command("index", history_command)
@click.argument("path", required=False)
@click.option("--since", metavar="ISO", help="Only commands run on or after this date.")
def index(session: Session, path: str | None, since: str | None) -> None:
    """Import a history file, or with no PATH those of every shell. Later builds follow them."""
    from fieldvault.pipeline.sources.history.indexing import index_history

    report_json(session, index_history(session.settings, path, since))


@command("search", history_command, free_text=True)
@words_argument("query", required=False)
@option_for(SEARCH_HISTORY.field("tool"), "-t", values="history tool")
@paged(SEARCH_HISTORY, "query tool")
def search(session: Session, query: str, tool: str | None, since: str | None, limit: int) -> None:
    """Search history, the most recently run first."""
    snapshot = with_fresh_history(session.vault)
    found = ranking(snapshot, query, tool, since)
    hits = [history_record(snapshot, match.row) for match in found.top(clamped(limit))]
    lines = (f"{(hit['last_seen'] or '')[:10]:10}  {hit['sanitized_command']}" for hit in hits)
    report_json(session, hits, lines)
    if meant := found.did_you_mean():
        notify(f"Did you mean: {meant}?")


@command("stats", history_command)
def stats(session: Session) -> None:
    """Count history by file and tool."""
    report_json(session, history_stats(session.vault))


@command("clear", history_command)
@click.option("--confirm", is_flag=True, help="Required, for this cannot be undone.")
@click.option("--before", metavar="ISO", help="Only commands last run before this date.")
@click.option("--source", metavar="PATH", help="Only commands from this history file.")
def clear(session: Session, confirm: bool, before: str | None, source: str | None) -> None:
    """Forget history, and delete every snapshot that holds it, pinned ones too."""
    if not confirm:
        raise click.UsageError("Add --confirm. This deletes snapshots and cannot be undone.")
    from fieldvault.pipeline.sources.history.forgetting import clear_history

    result = clear_history(session.settings, before, source)
    report_json(session, result, [f"Deleted {counted(result['deleted'], 'command')}."])
    notify(result["notice"])


@command("forget", history_command)
@click.argument("hits", nargs=-1, metavar="[REFERENCE]...")
@click.option("--pattern", help="Every command that holds this text, or matches it as a regex.")
@click.option("--confirm", is_flag=True, help="Forget them, which cannot be undone.")
def forget(session: Session, hits: tuple[str, ...], pattern: str | None, confirm: bool) -> None:
    """Show which commands would be forgotten; with --confirm, forget them.

    Name each by its reference, or by its number in the last list. Every snapshot that holds one is
    deleted, pinned ones too.
    """
    if not hits and pattern is None:
        raise click.UsageError("Give a reference, such as history:123, or --pattern.")
    from fieldvault.cli.search.last_hits import hit_named
    from fieldvault.pipeline.sources.history.forgetting import forget_history

    references = tuple(hit_named(session, hit).reference for hit in hits)
    result = forget_history(session.settings, references, pattern, confirm=confirm)
    changes = {"forgotten" if confirm else "to forget": result["commands"]}
    _report_changes(session, result, changes, "No command matches.")


@command("rewrite", history_command)
@click.option("--confirm", is_flag=True, help="Make the changes, which cannot be undone.")
def rewrite(session: Session, confirm: bool) -> None:
    """Show what changed rules would do to kept history; with --confirm, do it."""
    from fieldvault.pipeline.sources.history.forgetting import rewrite_history

    result = rewrite_history(session.settings, confirm=confirm)
    changes = {change: result[change] for change in ("masked", "dropped")}
    _report_changes(session, result, changes, "Kept history already follows the rules.")


def _report_changes(
    session: Session, result: dict[str, Any], changes: dict[str, list[str]], if_none: str
) -> None:
    from fieldvault.pipeline.sources.history.forgetting import BEYOND_REACH

    lines, is_done = [], result["applied"]
    for change, commands in changes.items():
        lines += [f"{change}: {line}" for line in commands[:_CHANGES_SHOWN]]
        if (more := len(commands) - _CHANGES_SHOWN) > 0:
            lines.append(f"{change}: {more:,} more, which --json lists")
    fate = "deleted" if is_done else "to delete"
    report(session, result, lines + [f"snapshot {fate}: {n}" for n in result["snapshots_deleted"]])
    if not any(changes.values()):
        notify(if_none)
    else:
        notify(BEYOND_REACH if is_done else "Nothing was changed. Add --confirm to do this.")
