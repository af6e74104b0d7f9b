"""`vault find`."""

from collections.abc import Callable
from functools import cache
from typing import Any

import click

from fieldvault.cli.base import Command, Session, json_option, pass_session
from fieldvault.cli.search.completion import complete_tags
from fieldvault.cli.search.screen import Screen, Spans, show
from fieldvault.core.terminal import notify
from fieldvault.schemas.kinds import KINDS, PASSAGE
from fieldvault.schemas.tools.find import MODES
from fieldvault.serve.search.hybrid.federation import LOCAL, member
from fieldvault.serve.search.hybrid.operations import VAULT_FIND
from fieldvault.serve.search.keyword import Ranking
from fieldvault.serve.search.keyword.highlight import Highlighter
from fieldvault.serve.search.paging import Record

_HELP = {field.name: field.help for field in VAULT_FIND.tool.arguments}
Callback = Callable[..., None]


def _option(name: str, *spellings: str, **settings: Any) -> Callable[[Callback], Callback]:
    """An option for one of the tool's arguments, which keeps its help and its default."""
    spellings = spellings or (f"--{name.replace('_', '-')}",)
    return click.option(*spellings, name, help=_HELP[name], **settings)


@click.command("find", cls=Command, free_text=True)
@click.argument("query", nargs=-1, required=True)
@_option("mode", "--mode", "-m", type=click.Choice(MODES))
@_option("kinds", "--kind", "-k", type=click.Choice([*KINDS]), multiple=True)
@_option("tags", "--tag", "-g", multiple=True, shell_complete=complete_tags)
@_option("folder", metavar="PATH")
@_option("after", metavar="DAY")
@_option("before", metavar="DAY")
@_option("include_deprecated", is_flag=True)
@_option("vaults", "--in", metavar="NAME", multiple=True)
@_option("rerank", is_flag=True)
@_option("hypothetical")
@_option("hyde", is_flag=True)
@_option("limit", "--limit", "-n", type=int)
@_option("max_chars", type=int)
@_option("cursor")
@json_option
@pass_session
def find_command(session: Session, /, query: tuple[str, ...], **arguments: Any) -> None:
    """Answer a question with the best commands, passages, scripts and history lines."""
    page = VAULT_FIND(session.vault, {"query": " ".join(query), **arguments})
    show(session, page, _layout, _matcher(session, page))
    if not session.json:
        more = f"More: --cursor {page['next_cursor']}" if page["next_cursor"] else None
        for line in filter(None, (page["notice"], more)):
            notify(line)


def _matcher(session: Session, page: Record) -> Spans:
    @cache
    def highlighter() -> Highlighter:
        snapshot = member(session.vault, next(iter(page["revisions"]))).snapshot()
        return Ranking(snapshot, PASSAGE, page["query"]).highlighter

    return lambda text: highlighter().spans(text)


def _layout(screen: Screen, page: Record) -> None:
    for hit in page["results"]:
        screen.rule()
        if hit["kind"] == "reference":
            screen.line("Too large for --max-chars: read it with `vault context`.")
        else:
            _hit(screen, hit)
        screen.field("Reference", hit["reference"].partition("@")[0])


def _hit(screen: Screen, hit: Record) -> None:
    screen.text(hit["snippet"], indent="    ")
    screen.field("Purpose", hit["purpose"], marked=True)
    if hit["kind"] == "history":
        screen.field("History", hit["path"])
    elif hit["vault"] == LOCAL:
        screen.place(hit["path"], hit["line"])
    else:
        screen.field("Path", f"{hit['path']}:{hit['line']}")
    screen.field("Section", " > ".join(dict.fromkeys(filter(None, (hit["title"], hit["section"])))))
    screen.field("Vault", None if hit["vault"] == LOCAL else hit["vault"])
    screen.field("Sources", hit["sources"] if hit["sources"] > 1 else None)
