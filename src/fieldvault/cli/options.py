"""A command's options, derived from its tool's fields, and completed from the store."""

import re
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import click

from fieldvault.cli.base import Callback, Session
from fieldvault.cli.console import print_json
from fieldvault.core.errors import BadInput
from fieldvault.schemas.fields import Field
from fieldvault.schemas.settings import load_settings
from fieldvault.schemas.tools.tool import Tool
from fieldvault.schemas.tools.writeups import MAX_LIMIT
from fieldvault.serve.failures import USER_ERRORS
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.tools.toolsets import call

_FLAGS = {"tags": "--tag", "kinds": "--kind", "vaults": "--in", "writeup_type": "--type"}
_METAVARS = {"folder": "PATH", "after": "DAY", "before": "DAY", "since": "DAY", "source": "DIR"}
_VALUES = {
    "tool": "SELECT tool FROM command_tools UNION SELECT alias FROM tool_aliases",
    "history tool": "SELECT DISTINCT tool FROM history WHERE tool NOT NULL",
    "category": "SELECT name FROM categories",
    "tags": "SELECT DISTINCT tag FROM document_tags",
    "tag": "SELECT DISTINCT value FROM documents, json_each(tags)",  # notes tell cases apart
}


def option_for(
    field: Field, flags: str = "", *, bounded: bool = False, values: str = ""
) -> Callable[..., Any]:
    """Return the option for a field. `flags` are further spellings, and `values` completes it.

    A value out of bounds is the tool's to refuse, unless `bounded` makes it a usage error.
    """
    long = _FLAGS.get(field.name) or "--" + re.sub("_|(?=[A-Z])", "-", field.name).lower()
    kind: Any = {"integer": int, "number": float}.get(field.types[0])
    if field.enum:
        kind = click.Choice(field.enum)
    elif bounded and kind is int:
        kind = click.IntRange(field.minimum, field.maximum)  # type: ignore[arg-type]
    return click.option(
        *(flags.split() if flags.startswith("--") else [long, *flags.split()]),
        field.name,
        type=kind,
        default=field.default,
        required=field.required,
        is_flag=field.type == "boolean",
        multiple="array" in field.types,
        metavar=_METAVARS.get(field.name),
        show_default=bool(field.default),
        shell_complete=completer(values or field.name),
        help=field.help,
    )


def options_of(
    tool: Tool, /, without: str = "", *, bounded: bool = False, **flags: str
) -> Callable[[Callback], Callback]:
    """Give a command an option for each argument of a tool, so that a new one needs no edit."""

    def decorate(callback: Callback) -> Callback:
        for field in reversed(tool.arguments):
            if field.name not in without.split():
                callback = option_for(field, flags.get(field.name, ""), bounded=bounded)(callback)
        return callback

    return decorate


def paged(tool: Tool, /, without: str = "", **flags: str) -> Callable[[Callback], Callback]:
    """As `options_of`, where `--page`, `--cursor` or `--max-chars` prints the tool's own page."""

    def decorate(listing: Callback) -> Callback:
        @options_of(tool, f"{without} max_chars", bounded=False, limit="-n", **flags)
        @option_for(tool.field("max_chars")._replace(default=None), bounded=True)
        @click.option(
            "--page", is_flag=True, help="Print one JSON page, with a cursor to the next."
        )
        @wraps(listing)
        def either(session: Session, /, page: bool, **given: Any) -> None:
            paging = {name: given.pop(name) for name in ("cursor", "max_chars")}
            if page or any(value is not None for value in paging.values()):
                for name in given.keys() - {field.name for field in tool.arguments}:
                    if given.pop(name):
                        raise BadInput(f"--{name.replace('_', '-')} has no pages.")
                print_json(call(tool, session.vault, given | paging))
            else:
                listing(session, **given)

        return either

    return decorate


def clamped(limit: int) -> int:
    return max(1, min(limit, MAX_LIMIT))


def completer(name: str) -> Callable[..., list[str]] | None:
    """Return the `shell_complete` callback for a field, if its values are in the store."""
    return partial(_starting_with, _VALUES[name]) if name in _VALUES else None


def _starting_with(select: str, context: click.Context, _: object, start: str) -> list[str]:
    # No command runs during completion, so the flags on the line have not reached the session.
    typed = {name: context.find_root().params.get(name) for name in ("store", "db", "vault")}
    location = typed if any(typed.values()) else context.ensure_object(Session).location
    try:
        rows = Vault(load_settings(**location)).snapshot().db.execute(select)
        return sorted(name for (name,) in rows if name.lower().startswith(start.lower()))
    except USER_ERRORS:
        return []  # a message would land in the middle of the user's line
