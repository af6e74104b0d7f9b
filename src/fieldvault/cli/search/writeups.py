"""Command Vault's commands that search writeups and read from them."""

from collections.abc import Callable
from typing import Any

import click

from fieldvault.cli.base import Session, command, words_argument
from fieldvault.cli.options import clamped, options_of, paged
from fieldvault.cli.search import layouts
from fieldvault.cli.search.screen import Screen, show
from fieldvault.core.terminal import notify
from fieldvault.schemas.kinds import PASSAGE
from fieldvault.schemas.tools import writeups as tools
from fieldvault.serve.search.keyword import Ranking
from fieldvault.serve.search.paging import Record
from fieldvault.serve.search.scope import Scope
from fieldvault.serve.tools.toolsets import call
from fieldvault.serve.tools.writeups import commands, scripts

_SHORT: dict[str, Any] = {"tool": "-t", "category": "-c", "tags": "-g", "writeup_type": "-T"}


def _show_hits(
    session: Session, ranking: Ranking, hits: list[Record], layout: Callable[[Screen, Record], None]
) -> None:
    def every_hit(screen: Screen, _: object) -> None:
        for hit in hits:
            layout(screen, hit)

    meant = ranking.did_you_mean()
    show(session, hits, every_hit, lambda text: ranking.highlighter.spans(text))
    if meant:
        notify(f"Did you mean: {meant}?")


@command("search", free_text=True)
@words_argument("query", required=False)
@paged(tools.SEARCH_COMMANDS, "query challenge_type", **_SHORT)
def search_command(session: Session, /, query: str, limit: int, **filters: Any) -> None:
    """Find commands by their text or purpose."""
    snapshot = session.vault.snapshot()
    ranking = commands.rank_commands(snapshot, query, **filters)
    rows = [match.row for match in ranking.top(clamped(limit))]
    records = [commands.command_record(snapshot, row, ranking.mode) for row in rows]
    _show_hits(session, ranking, records, layouts.command)


@command("scripts", free_text=True)
@words_argument("query", required=False)
@click.option("--list-libraries", is_flag=True, help="List the libraries instead.")
@paged(tools.SEARCH_SCRIPTS, "query challenge_type", language="-l")
def scripts_command(
    session: Session, /, query: str, list_libraries: bool, limit: int, **filters: Any
) -> None:
    """Find scripts by their code or purpose."""
    if list_libraries:
        from fieldvault.cli.search.listings import show_listing

        show_listing(session, "libraries")
        return
    snapshot = session.vault.snapshot()
    ranking = scripts.rank_scripts(snapshot, query, **filters)
    rows = [match.row for match in ranking.top(clamped(limit))]
    records = [scripts.script_record(snapshot, row, ranking.mode) for row in rows]
    _show_hits(session, ranking, records, layouts.script_preview)


@command("script")
@click.argument("script_id", metavar="ID", type=click.IntRange(-(2**63), 2**63 - 1))
def script_command(session: Session, script_id: int) -> None:
    """Print a whole script."""
    show(session, scripts.whole_script(session.vault.snapshot(), script_id), layouts.whole_script)


@command("suggest", free_text=True)
@words_argument("goal", required=True)
def suggest_command(session: Session, goal: str) -> None:
    """Show which tools you have used for a goal, and how."""
    ranking = commands.rank_commands(session.vault.snapshot(), goal)
    _show_hits(session, ranking, commands.suggestions(ranking), layouts.suggestion)


@command("prose", free_text=True)
@words_argument("query", required=True)
@options_of(tools.SEARCH_WRITEUP_PROSE, "query max_chars cursor", limit="-n", **_SHORT)
@click.option("--chars", "-l", default=300, show_default=True, help="Of each passage; 0 shows all.")
def prose_command(session: Session, /, query: str, limit: int, chars: int, **only: Any) -> None:
    """Find whole passages, repeats included."""
    from fieldvault.serve.tools.writeups.knowledge import prose_record

    snapshot = session.vault.snapshot()
    ranking = Ranking(snapshot, PASSAGE, query, Scope(**only).where(snapshot, PASSAGE))
    matches = ranking.top(clamped(limit)) if query.strip() else []

    def layout(screen: Screen, record: Record) -> None:
        layouts.prose(screen, record, ranking.highlighter.window(record["content"], chars))

    _show_hits(session, ranking, [prose_record(ranking, match) for match in matches], layout)


@command("knowledge", free_text=True)
@words_argument("query", required=True)
@options_of(
    tools.SEARCH_KNOWLEDGE,
    "query",
    bounded=True,
    required_terms="--require-term --require",
    limit="-n",
    **_SHORT,
)
def knowledge_command(session: Session, /, **arguments: Any) -> None:
    """Find excerpts of prose and pasted output, each with a reference for `context`."""
    from fieldvault.serve.tools.writeups.knowledge import ranked_knowledge

    page, ranking = ranked_knowledge(session.vault, **arguments)
    show(session, page, layouts.knowledge, ranking.highlighter.spans)


@command("context")
@click.argument("reference")
@options_of(tools.READ_CONTEXT, "reference", bounded=True)
def context_command(session: Session, /, **arguments: Any) -> None:
    """Read the section around a hit, or a whole document."""
    show(session, call(tools.READ_CONTEXT, session.vault, arguments), layouts.context)


@command("related", free_text=True)
@words_argument("technique", required=True)
@paged(tools.SEARCH_RELATED, "technique")
def related_command(session: Session, technique: str, limit: int) -> None:
    """List the writeups that are tagged with a technique."""
    from fieldvault.serve.tools.writeups.related import unpaged_groups

    show(session, unpaged_groups(session.vault.snapshot(), technique, limit), layouts.related)
