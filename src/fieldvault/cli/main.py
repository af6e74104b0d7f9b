"""`vault`: the table of commands, and the help that groups them."""

import sys
from collections.abc import Mapping

import click

from fieldvault import __version__
from fieldvault.cli.base import Group, Session, json_option, pass_session
from fieldvault.cli.runner import Conventions, run

_COMMANDS = {
    "search.find": "find",
    "search.show": "show open",
    "search.shell": "pick shell-init",
    "search.listings": "list status tools categories tags techniques stats",
    "search.writeups": "search scripts script suggest prose knowledge context related",
    "search.web": "web",
    "store.index": "index watch enrich maintain migrate",
    "store.sources": "sources",
    "store.history": "history",
    "store.conversations": "conversations",
    "store.snapshot": "snapshot",
    "store.evaluate": "eval",
    "store.federation": "federation",
    "store.worker": "worker",
    "notes.group": "notes",
    "secret": "secret",
    "setup.command": "setup",
    "mcp": "mcp",
    "doctor.command": "doctor",
}
_SECTIONS = {
    "Search": "find show open pick list web",
    "Index": "index sources history conversations snapshot status",
    "Write": "notes",
    "Secrets": "secret",
    "Set up": "setup mcp doctor",
    "More": "eval federation worker",
}


@click.group("vault", cls=Group, lazy=_COMMANDS, sections=_SECTIONS)
@click.option("--store", metavar="DIR", help="Keep the store in DIR.")
@click.option("--db", metavar="PATH", help="Keep the store in a folder beside PATH.")
@click.option("--vault", metavar="DIR", help="Use a notes folder, with a store of its own.")
@json_option
@click.version_option(__version__, "-V", "--version", prog_name="fieldvault")
@pass_session
def vault_command(session: Session, /, **location: str | None) -> None:
    """One local memory for you and your assistant: notes, shell history and conversations."""
    session.location = location


def main(conventions: Mapping[str, Conventions] = {}) -> None:
    sys.exit(run(vault_command, conventions))
