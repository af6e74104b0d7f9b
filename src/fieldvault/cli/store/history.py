"""`vault history`. Each command imports what it needs, so that a search loads no parser."""

import click

from fieldvault.cli.base import Group, Session, json_option, pass_session, words_argument
from fieldvault.cli.console import print_json
from fieldvault.cli.search.completion import complete_history_tools
from fieldvault.cli.search.paged import PageFlags, clamped, limit_option, page_options
from fieldvault.core.terminal import notify, printable
from fieldvault.serve.tools.history import history_record, history_stats, ranking, search_history

_CHANGES_SHOWN = 50


@click.group("history", cls=Group)
def history_command() -> None:
    """Import, search and forget shell history."""


@history_command.command("index")
@click.argument("path", required=False)
@click.option("--since", metavar="ISO", help="Only commands run on or after this date.")
@json_option
@pass_session
def index(session: Session, path: str | None, since: str | None) -> None:
    """Import a history file, or with no PATH those of every shell. Later builds follow them."""
    from fieldvault.pipeline.sources.history.indexing import index_history

    print_json(index_history(session.settings, path, since))


@history_command.command("search", free_text=True)
@words_argument("query", required=False)
@click.option(
    "--tool",
    "-t",
    shell_complete=complete_history_tools,
    help="Part of a program's name, or an alias of it.",
)
@click.option("--since", metavar="ISO", help="Only commands last run on or after this date.")
@limit_option(20)
@page_options
@json_option
@pass_session
def search(
    session: Session,
    query: str,
    tool: str | None,
    since: str | None,
    limit: int,
    page: PageFlags | None,
) -> None:
    """Search history, the most recently run first."""
    if page:
        paging = page.arguments(limit)
        print_json(search_history(session.vault, query=query, tool=tool, since=since, **paging))
        return
    snapshot = session.vault.snapshot()
    found = ranking(snapshot, query, tool, since)
    print_json([history_record(snapshot, match.row) for match in found.top(clamped(limit))])
    if meant := found.did_you_mean():
        notify(f"Did you mean: {meant}?")


@history_command.command("stats")
@json_option
@pass_session
def stats(session: Session) -> None:
    """Count history by file and tool."""
    print_json(history_stats(session.vault))


@history_command.command("clear")
@click.option("--confirm", is_flag=True, help="Required, for this cannot be undone.")
@click.option("--before", metavar="ISO", help="Only commands last run before this date.")
@click.option("--source", metavar="PATH", help="Only commands from this history file.")
@json_option
@pass_session
def clear(session: Session, confirm: bool, before: str | None, source: str | None) -> None:
    """Forget history, and delete every snapshot that holds it, pinned ones too."""
    if not confirm:
        raise click.UsageError("Add --confirm. This deletes snapshots and cannot be undone.")
    from fieldvault.pipeline.sources.history.forgetting import clear_history

    result = clear_history(session.settings, before, source)
    print_json(result)
    notify(result["notice"])


@history_command.command("rewrite")
@click.option("--confirm", is_flag=True, help="Make the changes, which cannot be undone.")
@json_option
@pass_session
def rewrite(session: Session, confirm: bool) -> None:
    """Show what changed rules would do to kept history; with --confirm, do it."""
    from fieldvault.pipeline.sources.history.forgetting import BEYOND_REACH, rewrite_history

    result = rewrite_history(session.settings, confirm=confirm)
    if session.json:
        print_json(result)
        return
    for change in ("masked", "dropped"):
        for command in result[change][:_CHANGES_SHOWN]:
            click.echo(printable(f"{change}: {command}"))
        if (more := len(result[change]) - _CHANGES_SHOWN) > 0:
            click.echo(f"{change}: {more:,} more, which --json lists")
    for name in result["snapshots_deleted"]:
        click.echo(f"snapshot {'deleted' if confirm else 'to delete'}: {name}")
    if not (result["masked"] or result["dropped"]):
        notify("Kept history already follows the rules.")
    else:
        notify(BEYOND_REACH if confirm else "Nothing was changed. Add --confirm to do this.")
