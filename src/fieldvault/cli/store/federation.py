"""`vault federation`."""

import click

from fieldvault.cli.base import Group, Session, json_option, pass_session
from fieldvault.cli.console import print_json
from fieldvault.core.terminal import printable
from fieldvault.pipeline.store import federation
from fieldvault.schemas.settings import absolute


@click.group("federation", cls=Group)
def federation_command() -> None:
    """Search other vaults together with this one."""


@federation_command.command("add")
@click.argument("name")
@click.argument("path")
@json_option
@pass_session
def add(session: Session, name: str, path: str) -> None:
    """Register PATH as NAME: a store's folder, which is followed, or an export, which is copied."""
    federation.add(session.settings, name, absolute(path))
    _show(session, [federation.describe(session.vault, name)])


@federation_command.command("list")
@json_option
@pass_session
def list_members(session: Session) -> None:
    """Show the registered vaults, and whether each can be read."""
    _show(session, federation.describe_all(session.vault))


@federation_command.command("remove")
@click.argument("name")
@json_option
@pass_session
def remove(session: Session, name: str) -> None:
    """Forget NAME, and this store's copy if it was an export. The original is not touched."""
    federation.remove(session.settings, name)
    if session.json:
        print_json({"removed": name})
    else:
        click.echo(f"Removed {name}.")


def _show(session: Session, members: list[federation.Member]) -> None:
    if session.json:
        print_json([member._asdict() for member in members])
        return
    for member in members:
        state = member.problem or f"{member.documents:,} documents, revision {member.revision:.12}"
        click.echo(printable(f"{member.name}  {member.path}  {state}"))
    if not members:
        click.echo("No other vault is registered.")
