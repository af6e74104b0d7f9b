"""`vault`: joins the folders' commands, and imports only the one that runs."""

import sys

import click

from fieldvault import __version__
from fieldvault.cli.base import Group, Session, json_option, pass_session, run

_MODULES = {
    "cli.search.writeups": "search scripts script suggest prose knowledge context related",
    "cli.search.listings": "tools categories tags techniques stats",
    "cli.search.find": "find",
    "cli.store.evaluate": "eval",
    "cli.search.shell": "shell-init pick open",
    "cli.store.index": "index",
    "cli.store.sources": "sources",
    "cli.store.upkeep": "enrich maintain migrate",
    "cli.store.worker": "worker",
    "cli.store.snapshot": "snapshot",
    "cli.store.history": "history",
    "cli.store.federation": "federation",
    "cli.store.watch": "watch",
    "cli.secret": "secret",
    "cli.notes.group": "notes",
    "cli.mcp": "mcp",
    "cli.web": "web",
    "cli.doctor.command": "doctor",
}
COMMANDS = {
    name: f"fieldvault.{module}:{name.replace('-', '_')}_command"
    for module, names in _MODULES.items()
    for name in names.split()
}


@click.group("vault", cls=Group, lazy=COMMANDS)
@click.option("--db", metavar="PATH", help="Keep the store in a folder beside PATH.")
@click.option("--store", metavar="DIR", help="Keep the store in DIR.")
@click.option(
    "--vault", metavar="DIR", help="Use a notes folder, and its .vault-cache as the store."
)
@json_option
@click.version_option(__version__, "-V", "--version", prog_name="fieldvault")
@pass_session
def vault_command(session: Session, /, **location: str | None) -> None:
    """Search your writeups, project notes and shell history."""
    session.location = location


def main() -> None:
    run(vault_command, usage_exit=1 if sys.argv[1:2] == ["notes"] else 2)
