"""`vault find`."""

import shutil
import sys
from functools import cache
from typing import Any

from fieldvault.cli.base import Session, command, words_argument
from fieldvault.cli.options import options_of
from fieldvault.cli.search.hits import TOO_LARGE, numbered, place_of
from fieldvault.cli.search.last_hits import remember
from fieldvault.cli.search.screen import Screen, show
from fieldvault.core.terminal import notify
from fieldvault.schemas.kinds import PASSAGE
from fieldvault.schemas.tools.find import FIND
from fieldvault.serve.search.hybrid.federation import LOCAL, member
from fieldvault.serve.search.keyword import Ranking
from fieldvault.serve.search.keyword.highlight import Highlighter
from fieldvault.serve.search.paging import Record
from fieldvault.serve.tools.toolsets import call


@command("find", free_text=True)
@words_argument("query", required=False)
@options_of(FIND, "query", mode="-m", kinds="-k", tags="-g", limit="-n")
def find_command(session: Session, /, **arguments: Any) -> None:
    """Answer a question from all that is indexed.

    With filters and no words, it lists the newest first.
    At a terminal the hits are numbered, for `vault show 1` and `vault open 1`.
    """
    page = call(FIND, session.vault, arguments)
    is_terminal = sys.stdout.isatty()

    @cache
    def highlighter() -> Highlighter:
        snapshot = member(session.vault, next(iter(page["revisions"]))).snapshot()
        return Ranking(snapshot, PASSAGE, page["query"]).highlighter

    def on_one_screen(screen: Screen, page: Record) -> None:
        numbered(screen, page["results"], highlighter().window, shutil.get_terminal_size())

    layout = on_one_screen if is_terminal else _in_full
    show(session, page, layout, lambda text: highlighter().spans(text))
    if not session.json:
        remember(session, page["results"])
        if page["notice"]:
            notify(page["notice"])
        if page["next_cursor"] and not is_terminal:
            notify(f"More: --cursor {page['next_cursor']}")


def _in_full(screen: Screen, page: Record) -> None:
    for hit in page["results"]:
        screen.rule()
        if hit["kind"] == "reference":
            screen.line(TOO_LARGE)
        else:
            screen.text(hit["snippet"], indent="    ")
            screen.field("Output of", hit["command"] if hit.get("role") == "output" else None)
            screen.field("Purpose", hit["purpose"])
            screen.field("Run next", hit.get("next_command"))
            screen.field("History" if hit["kind"] == "history" else "Path", place_of(screen, hit))
            headings = dict.fromkeys(filter(None, (hit["title"], hit["section"])))
            screen.field("Section", " > ".join(headings))
            screen.field("Date", hit.get("date"))
            screen.field("Vault", None if hit["vault"] == LOCAL else hit["vault"])
            screen.field("Sources", hit["sources"] if hit["sources"] > 1 else None)
        screen.field("Reference", hit["reference"].partition("@")[0])
