"""`vault show` and `vault open`, which take a hit by its number in the last list."""

import sys
from contextlib import suppress
from typing import Any

import click

from fieldvault.cli.base import Session, command
from fieldvault.cli.options import options_of
from fieldvault.cli.search import layouts
from fieldvault.cli.search.screen import show
from fieldvault.core.errors import NotFound
from fieldvault.core.terminal import notify
from fieldvault.schemas.tools.writeups import READ_CONTEXT
from fieldvault.serve.tools.toolsets import call

_LAST_HITS = "last-hits"


def remember(session: Session, references: list[str]) -> None:
    """Keep a list's references, without their revisions, so that an edit does not void them."""
    with suppress(OSError):  # a read-only store must not cost the user the search
        file = session.settings.store.state / _LAST_HITS
        file.touch(mode=0o600)
        file.write_text("".join(f"{each.partition('@')[0]}\n" for each in references), "utf-8")


def _reference(session: Session, hit: str) -> str:
    if not hit.isdecimal():
        return hit
    file = session.settings.store.state / _LAST_HITS
    listed = file.read_text("utf-8").splitlines() if file.exists() else []
    if not 1 <= int(hit) <= len(listed):
        raise NotFound(f"The last list has no hit {hit}.", "Search with `vault find` first.")
    return listed[int(hit) - 1]


@command("show")
@click.argument("hit")
@options_of(READ_CONTEXT, "reference")
def show_command(session: Session, /, hit: str, **paging: Any) -> None:
    """Read a hit in its context, by its number or its reference."""
    page = call(READ_CONTEXT, session.vault, {"reference": _reference(session, hit), **paging})
    show(session, page, layouts.context)


@command("open", json=False)
@click.argument("reference", metavar="HIT")
def open_command(session: Session, reference: str) -> None:
    """Open a hit's note in your editor, at its line."""
    import subprocess

    from fieldvault.serve.picker.editor import editor_words, line_arguments, place_of

    file, line = place_of(session.vault, _reference(session, reference))
    editor = editor_words()
    arguments = line_arguments(editor[0], file, line)
    if arguments is None:
        notify(f"It is at line {line}.")
    sys.exit(subprocess.call([*editor, *(arguments or [str(file)])]))
