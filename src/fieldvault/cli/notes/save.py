"""`vault notes save`."""

import re
import sys

import click

from fieldvault.author.edit.save import BLANK, FOLDER, Entry, save
from fieldvault.cli.base import Session, command
from fieldvault.cli.console import report, say
from fieldvault.cli.options import option_for
from fieldvault.cli.search.last_hits import command_at, hit_named
from fieldvault.core.errors import BadInput, NotFound
from fieldvault.core.terminal import notify
from fieldvault.schemas.tools.authoring import SOURCE
from fieldvault.schemas.tools.find import FIND
from fieldvault.serve.tools.toolsets import call

_SAVING = re.compile(r"(?: notes|claude-code-vault)(?: .*)? save\b")  # history has this run too
_LATEST = {"kinds": ["history"], "runner": "user", "vaults": ["local"], "mode": "keyword"}


@command("save")
@click.argument("hit", required=False)
@click.option("-p", "--purpose", metavar="TEXT", help="What it is for. A hit may have its own.")
@click.option("-g", "--tags", metavar="TAG", multiple=True, help="A tag, or several with commas.")
@click.option(
    "--to", "sheet", metavar="ID", help=f"Add it to this note, not a new one in {FOLDER}/."
)
@click.option("--command", "text", metavar="TEXT", help="Save this in place of a hit.")
@option_for(SOURCE)
def save_command(
    session: Session,
    hit: str | None,
    purpose: str | None,
    tags: tuple[str, ...],
    sheet: str | None,
    text: str | None,
    source: str | None,
) -> None:
    """Keep the last command that you typed, or a HIT of `vault find`, in your notes."""
    if hit and text is not None:
        raise click.UsageError("Name a hit or give --command, but not both.")
    if text is None:
        text, own = _command_of(session, hit) if hit else (_last_typed(session), None)
        purpose = purpose or own
    if not purpose:
        if session.json or not sys.stdin.isatty():
            raise click.UsageError("Say what the command is for, with --purpose.")
        say(text)
        purpose = click.prompt("What is it for?", prompt_suffix=" ")
    reply = save(session.vault, Entry(text, str(purpose), tags), sheet, source)
    report(session, reply, [f"Saved in {reply['note']['id']}: {reply['command']}"])
    if BLANK in reply["command"] and BLANK not in text:
        notify(f"{BLANK} stands for a secret, which was not saved.")
    for warning in () if session.json else reply["warnings"]:
        notify(warning)


def _command_of(session: Session, hit: str) -> tuple[str, str | None]:
    if found := command_at(session, hit_named(session, hit).reference):
        return found
    raise BadInput(f"{hit[:100]} is not a command.", hint="Search with `vault find -k command`.")


def _last_typed(session: Session) -> str:
    for hit in call(FIND, session.vault, _LATEST | {"limit": 50})["results"]:
        if (found := command_at(session, hit["reference"])) and not _SAVING.search(found[0]):
            return found[0]
    raise NotFound(
        "The index has no shell history to take the last command from.",
        hint="Run `vault history index` once, or give --command.",
    )
