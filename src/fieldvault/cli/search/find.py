"""`vault find`."""

import shutil
import sys
import textwrap
from functools import cache
from typing import Any

from fieldvault.cli.base import Session, command, words_argument
from fieldvault.cli.console import styled
from fieldvault.cli.options import options_of
from fieldvault.cli.search.screen import Screen, Spans, show
from fieldvault.cli.search.show import remember
from fieldvault.core.terminal import notify, printable
from fieldvault.schemas.kinds import PASSAGE
from fieldvault.schemas.tools.find import FIND
from fieldvault.serve.search.hybrid.federation import LOCAL, member
from fieldvault.serve.search.keyword import Ranking
from fieldvault.serve.search.keyword.highlight import Highlighter
from fieldvault.serve.search.paging import Record
from fieldvault.serve.tools.toolsets import call

_TOO_LARGE = "Too large for --max-chars: read it with `vault show`."


@command("find", free_text=True)
@words_argument("query", required=True)
@options_of(FIND, "query", mode="-m", kinds="-k", tags="-g", limit="-n")
def find_command(session: Session, /, **arguments: Any) -> None:
    """Answer a question from your notes and history.

    At a terminal the hits are numbered, for `vault show 1` and `vault open 1`.
    """
    page = call(FIND, session.vault, arguments)
    show(session, page, _numbered if sys.stdout.isatty() else _in_full, _matcher(session, page))
    if not session.json:
        remember(session, [hit["reference"] for hit in page["results"]])
        more = f"More: --cursor {page['next_cursor']}" if page["next_cursor"] else None
        for line in filter(None, (page["notice"], None if sys.stdout.isatty() else more)):
            notify(line)


def _matcher(session: Session, page: Record) -> Spans:
    @cache
    def highlighter() -> Highlighter:
        snapshot = member(session.vault, next(iter(page["revisions"]))).snapshot()
        return Ranking(snapshot, PASSAGE, page["query"]).highlighter

    return lambda text: highlighter().spans(text)


def _numbered(screen: Screen, page: Record) -> None:
    width = shutil.get_terminal_size().columns - 4
    for number, hit in enumerate(page["results"], 1):
        text = textwrap.shorten(printable(hit.get("snippet", _TOO_LARGE)), width, placeholder="…")
        screen.lines.append(f"{styled(f'{number:2}', fg='yellow')}  {screen.marked(text)}")
        screen.lines.append(f"    {styled(_place(screen, hit), fg='cyan')}")


def _place(screen: Screen, hit: Record) -> str:
    if not hit.get("line"):
        return str(hit.get("path", ""))
    return f"{screen.file(hit['path']) if hit['vault'] == LOCAL else hit['path']}:{hit['line']}"


def _in_full(screen: Screen, page: Record) -> None:
    for hit in page["results"]:
        screen.rule()
        if hit["kind"] == "reference":
            screen.line(_TOO_LARGE)
        else:
            screen.text(hit["snippet"], indent="    ")
            screen.field("Purpose", hit["purpose"])
            screen.field("History" if hit["kind"] == "history" else "Path", _place(screen, hit))
            headings = dict.fromkeys(filter(None, (hit["title"], hit["section"])))
            screen.field("Section", " > ".join(headings))
            screen.field("Vault", None if hit["vault"] == LOCAL else hit["vault"])
            screen.field("Sources", hit["sources"] if hit["sources"] > 1 else None)
        screen.field("Reference", hit["reference"].partition("@")[0])
