"""`vault list` and `vault status`, and Command Vault's commands for the same listings."""

import sys
from collections.abc import Callable
from typing import Any

import click

from fieldvault.cli.base import Session, command
from fieldvault.cli.console import report, report_json, table
from fieldvault.cli.options import option_for
from fieldvault.cli.search.screen import NOTHING_FOUND
from fieldvault.schemas.history import file_paths
from fieldvault.schemas.store import read_json
from fieldvault.schemas.tools.writeups import LIST_TAGS, LIST_TOOLS
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.compare import describe
from fieldvault.serve.tools.writeups import listings


def _notes(snapshot: Snapshot) -> list[dict[str, Any]]:
    rows = snapshot.db.execute("SELECT title, path FROM documents ORDER BY path")
    return [{"title": title, "path": path} for title, path in rows]


_COMMANDS, _WRITEUPS = {"Commands": "command_count"}, {"Writeups": "writeup_count"}
_LISTINGS: dict[str, tuple[Callable[[Snapshot], list[Any]], dict[str, str]]] = {
    "notes": (_notes, {"Path": "path", "Title": "title"}),
    "tags": (listings.tags, {"Tag": "name", "Notes": "writeup_count", **_COMMANDS}),
    "tools": (listings.tools, {"Tool": "name", "Category": "category", **_COMMANDS}),
    "categories": (listings.categories, {"Category": "name", "Tools": "tool_count", **_COMMANDS}),
    "techniques": (listings.techniques, {"Technique": "technique", "Type": "type", **_WRITEUPS}),
    "libraries": (listings.libraries, {"Library": "library", "Scripts": "count"}),
}
_min_count_option = option_for(LIST_TAGS.field("min_count"), "-m")


def show_listing(
    session: Session, what: str, category: str | None = None, min_count: int = 0
) -> None:
    query, columns = _LISTINGS[what]
    found = [
        record
        for record in query(session.vault.snapshot())
        if (not category or record["category"] == category)
        and record.get("writeup_count", 0) >= min_count
    ]
    report(session, found, table(columns, found) or [NOTHING_FOUND])


@command("list")
@click.argument("what", type=click.Choice([*_LISTINGS]), default="notes")
def list_command(session: Session, what: str) -> None:
    """List the notes, tags or tools that are indexed."""
    show_listing(session, what)


@command("status")
def status_command(session: Session) -> None:
    """Say what is indexed, from where, and since when."""
    from fieldvault.pipeline.sources.conversations.following import Following

    store = session.settings.store
    served = describe(store, session.vault.snapshot().folder)
    sources = [source.path for source in store.sources()]
    history = [*read_json(file_paths(store), {}).values()]
    transcripts = [*dict.fromkeys(root for root, _ in Following.of(store).places)]
    held = ", held until the next `vault index`" if served["held"] else ""
    facts = {
        "Store": store.root,
        "Snapshot": f"{served['name']}, built {served['built_at']}{held}",
        "Sources": f"\n{'':10}".join([*sources, *history, *transcripts]) or "none",
        "Indexed": ", ".join(f"{n:,} {name}" for name, n in served["counts"].items() if n),
        "Search": "by words and by meaning" if served["model"] else "by words only",
    }
    lines = (f"{label:10}{fact}" for label, fact in facts.items())
    places = {"sources": sources, "history": history, "transcripts": transcripts}
    report(session, {"store": str(store.root), **places, "snapshot": served}, lines)


@command("tools")
@option_for(LIST_TOOLS.field("category"), "-c")
def tools_command(session: Session, category: str | None) -> None:
    """List the tools in use, most used first."""
    show_listing(session, "tools", category)


@command("categories")
def categories_command(session: Session) -> None:
    """List the categories of tools."""
    show_listing(session, "categories")


@command("tags")
@_min_count_option
def tags_command(session: Session, min_count: int) -> None:
    """List tags, commonest first. A pipe gets JSON."""
    session.json |= not sys.stdout.isatty()
    show_listing(session, "tags", min_count=min_count)


@command("techniques")
@_min_count_option
def techniques_command(session: Session, min_count: int) -> None:
    """List the techniques that writeups are tagged with."""
    show_listing(session, "techniques", min_count=min_count)


@command("stats")
def stats_command(session: Session) -> None:
    """Count writeups, commands, scripts and history. A pipe gets JSON."""
    report_json(session, listings.stats(session.vault.snapshot()))
