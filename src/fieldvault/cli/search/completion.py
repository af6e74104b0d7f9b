"""`shell_complete` callbacks for the options whose values are in the store."""

import click

from fieldvault.cli.base import Session
from fieldvault.schemas.settings import load_settings
from fieldvault.serve.failures import USER_ERRORS
from fieldvault.serve.snapshot.reader import Vault


def complete_tools(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    names = "SELECT tool FROM command_tools UNION SELECT alias FROM tool_aliases"
    return _starting_with(context, start, names)


def complete_history_tools(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    return _starting_with(context, start, "SELECT DISTINCT tool FROM history WHERE tool NOT NULL")


def complete_tags(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    return _starting_with(context, start, "SELECT DISTINCT tag FROM document_tags")


def complete_note_tags(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    """As they are written, since the notes commands tell cases apart."""
    return _starting_with(context, start, "SELECT DISTINCT value FROM documents, json_each(tags)")


def complete_categories(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    return _starting_with(context, start, "SELECT name FROM categories")


def _starting_with(context: click.Context, start: str, select: str) -> list[str]:
    # No command runs during completion, so the flags on the line have not reached the session.
    typed = {name: context.find_root().params.get(name) for name in ("store", "db", "vault")}
    location = typed if any(typed.values()) else context.ensure_object(Session).location
    try:
        rows = Vault(load_settings(**location)).snapshot().db.execute(select)
        return sorted(name for (name,) in rows if name.lower().startswith(start.lower()))
    except USER_ERRORS:
        return []  # a message would land in the middle of the user's line
