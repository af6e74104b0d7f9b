"""`vault federation`."""

import click

from fieldvault.cli.base import Group, Session, command
from fieldvault.cli.console import report
from fieldvault.pipeline.store import federation
from fieldvault.schemas.settings import absolute


@click.group("federation", cls=Group)
def federation_command() -> None:
    """Search other vaults together with this one."""


@command("add", federation_command)
@click.argument("name")
@click.argument("path")
def add(session: Session, name: str, path: str) -> None:
    """Register PATH as NAME: a store's folder, which is followed, or an export, which is copied."""
    federation.add(session.settings, name, absolute(path))
    _show(session, [federation.describe(session.vault, name)])


@command("list", federation_command)
def list_members(session: Session) -> None:
    """Show the registered vaults, and whether each can be read."""
    _show(session, federation.describe_all(session.vault))


@command("remove", federation_command)
@click.argument("name")
def remove(session: Session, name: str) -> None:
    """Forget NAME, and this store's copy if it was an export. The original is not touched."""
    federation.remove(session.settings, name)
    report(session, {"removed": name}, [f"Removed {name}."])


def _show(session: Session, members: list[federation.Member]) -> None:
    states = (m.problem or f"{m.documents:,} documents, revision {m.revision:.12}" for m in members)
    lines = [f"{m.name}  {m.path}  {state}" for m, state in zip(members, states, strict=True)]
    report(session, [m._asdict() for m in members], lines or ["No other vault is registered."])
