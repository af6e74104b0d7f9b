"""The commands that search writeups and read from them."""

from collections.abc import Callable
from typing import Any

import click

from fieldvault.cli.base import Command, Session, json_option, pass_session, words_argument
from fieldvault.cli.console import print_json
from fieldvault.cli.search import layouts
from fieldvault.cli.search.completion import complete_categories, complete_tags, complete_tools
from fieldvault.cli.search.paged import BUDGET, PageFlags, clamped, limit_option, page_options
from fieldvault.cli.search.screen import Screen, show, show_table
from fieldvault.core.errors import BadInput
from fieldvault.core.terminal import notify
from fieldvault.schemas.kinds import PASSAGE
from fieldvault.schemas.records import WRITEUP_TYPES
from fieldvault.schemas.tools.writeups import MAX_LIMIT
from fieldvault.serve.search.keyword import Ranking
from fieldvault.serve.search.paging import Record
from fieldvault.serve.search.scope import Scope
from fieldvault.serve.tools.writeups import commands, scripts

_type_option = click.option(
    "--type", "-T", "writeup_type", type=click.Choice(WRITEUP_TYPES), help="Only such writeups."
)
_tag_option = click.option(
    "--tag",
    "-g",
    "tags",
    multiple=True,
    shell_complete=complete_tags,
    help="Only writeups with this tag; may be repeated.",
)


def _show_hits(
    session: Session,
    ranking: Ranking,
    records: list[Record],
    layout: Callable[[Screen, Record], None],
) -> None:
    meant = ranking.did_you_mean()

    def every_hit(screen: Screen, hits: list[Record]) -> None:
        for hit in hits:
            layout(screen, hit)

    show(session, records, every_hit, lambda text: ranking.highlighter.spans(text))
    if meant:
        notify(f"Did you mean: {meant}?")


@click.command("search", cls=Command, free_text=True)
@words_argument("query", required=False)
@click.option(
    "--tool",
    "-t",
    shell_complete=complete_tools,
    help="Only commands that use this tool, anywhere along a pipe.",
)
@click.option(
    "--category", "-c", shell_complete=complete_categories, help="Only tools of this category."
)
@_tag_option
@_type_option
@limit_option(10)
@page_options
@json_option
@pass_session
def search_command(
    session: Session, /, query: str, limit: int, page: PageFlags | None, **filters: Any
) -> None:
    """Find commands by their text or purpose."""
    if page:
        print_json(
            commands.search_commands(session.vault, query, **page.arguments(limit), **filters)
        )
        return
    snapshot = session.vault.snapshot()
    ranking = commands.rank_commands(snapshot, query, **filters)
    rows = [match.row for match in ranking.top(clamped(limit))]
    records = [commands.command_record(snapshot, row, ranking.mode) for row in rows]
    _show_hits(session, ranking, records, layouts.command)


@click.command("scripts", cls=Command, free_text=True)
@words_argument("query", required=False)
@click.option("--language", "-l", help="Only scripts in this language.")
@click.option("--library", help="Only scripts that import this library.")
@click.option("--list-libraries", is_flag=True, help="List the libraries instead.")
@limit_option(10)
@page_options
@json_option
@pass_session
def scripts_command(
    session: Session,
    /,
    query: str,
    list_libraries: bool,
    limit: int,
    page: PageFlags | None,
    **filters: Any,
) -> None:
    """Find scripts by their code or purpose."""
    if page and list_libraries:
        raise BadInput("--list-libraries has no pages.", "Leave out the paging options.")
    if page:
        print_json(scripts.search_scripts(session.vault, query, **page.arguments(limit), **filters))
        return
    snapshot = session.vault.snapshot()
    if list_libraries:
        from fieldvault.serve.tools.writeups.listings import libraries

        show_table(session, {"Library": "library", "Scripts": "count"}, libraries(snapshot))
        return
    ranking = scripts.rank_scripts(snapshot, query, **filters)
    rows = [match.row for match in ranking.top(clamped(limit))]
    records = [scripts.script_record(snapshot, row, ranking.mode) for row in rows]
    _show_hits(session, ranking, records, layouts.script_preview)


@click.command("script", cls=Command)
@click.argument("script_id", metavar="ID", type=click.IntRange(-(2**63), 2**63 - 1))
@json_option
@pass_session
def script_command(session: Session, /, script_id: int) -> None:
    """Print a whole script."""
    script = scripts.whole_script(session.vault.snapshot(), script_id)
    show(session, script, layouts.whole_script)


@click.command("suggest", cls=Command, free_text=True)
@words_argument("goal", required=True)
@json_option
@pass_session
def suggest_command(session: Session, /, goal: str) -> None:
    """Show which tools you have used for a goal, and how."""
    ranking = commands.rank_commands(session.vault.snapshot(), goal)
    _show_hits(session, ranking, commands.suggestions(ranking), layouts.suggestion)


@click.command("prose", cls=Command, free_text=True)
@words_argument("query", required=True)
@_type_option
@_tag_option
@limit_option(10)
@click.option(
    "--chars",
    "-l",
    default=300,
    show_default=True,
    help="Characters to show of each passage; 0 shows all.",
)
@json_option
@pass_session
def prose_command(
    session: Session,
    /,
    query: str,
    writeup_type: str | None,
    tags: tuple[str, ...],
    limit: int,
    chars: int,
) -> None:
    """Find whole passages, repeats included."""
    from fieldvault.serve.tools.writeups.knowledge import prose_record

    snapshot = session.vault.snapshot()
    where = Scope(writeup_type=writeup_type, tags=tags).where(snapshot, PASSAGE)
    ranking = Ranking(snapshot, PASSAGE, query, where)
    matches = ranking.top(clamped(limit)) if query.strip() else []
    records = [prose_record(ranking, match) for match in matches]

    def layout(screen: Screen, record: Record) -> None:
        layouts.prose(screen, record, ranking.highlighter.window(record["content"], chars))

    _show_hits(session, ranking, records, layout)


@click.command("knowledge", cls=Command, free_text=True)
@words_argument("query", required=True)
@_type_option
@_tag_option
@click.option(
    "--require-term",
    "--require",
    "required_terms",
    multiple=True,
    help="A phrase that every hit must hold as written; may be repeated.",
)
@limit_option(5, click.IntRange(1, MAX_LIMIT))
@click.option("--max-chars", type=BUDGET, default=10000, show_default=True, help="Page budget.")
@click.option("--cursor", help="Print the page that this cursor opens.")
@json_option
@pass_session
def knowledge_command(session: Session, /, **arguments: Any) -> None:
    """Find excerpts of prose and pasted output, each with a reference for `context`."""
    from fieldvault.serve.tools.writeups.knowledge import ranked_knowledge

    page, ranking = ranked_knowledge(session.vault, **arguments)
    show(session, page, layouts.knowledge, ranking.highlighter.spans)


@click.command("context", cls=Command)
@click.argument("reference")
@click.option("--offset", type=click.IntRange(0), default=0, help="Characters to skip.")
@click.option("--max-chars", type=BUDGET, default=8000, show_default=True, help="Page budget.")
@json_option
@pass_session
def context_command(session: Session, /, **arguments: Any) -> None:
    """Read the section around a hit, or a whole document."""
    from fieldvault.serve.tools.writeups.context import read_context

    show(session, read_context(session.vault, **arguments), layouts.context)


@click.command("related", cls=Command, free_text=True)
@words_argument("technique", required=True)
@limit_option(20)
@page_options
@json_option
@pass_session
def related_command(
    session: Session, /, technique: str, limit: int, page: PageFlags | None
) -> None:
    """List the writeups that are tagged with a technique."""
    from fieldvault.serve.tools.writeups import related

    if page:
        print_json(related.search_related(session.vault, technique, **page.arguments(limit)))
        return
    groups = related.unpaged_groups(session.vault.snapshot(), technique, limit)
    show(session, groups, layouts.related)
