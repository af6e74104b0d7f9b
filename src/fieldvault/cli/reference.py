"""Writes the pages of reference from the declarations of commands, tools and settings."""

import inspect
import json
import sys
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import click

from fieldvault.cli import main
from fieldvault.cli.base import Group
from fieldvault.pipeline import operations as admin
from fieldvault.schemas import settings
from fieldvault.schemas.environment import VARIABLES
from fieldvault.schemas.fields import Field
from fieldvault.serve.tools import toolsets
from fieldvault.serve.tools.operation import Operation

_INTRODUCTION = """\
# Reference

`make reference` writes this page from the code. It lists the [commands](#commands), the
[MCP tools](#mcp-tools) and the [settings](#settings). The commands that `vault --help` leaves out
are on [a page of their own](older-commands.md).

## Commands

`fieldvault` is `vault`. `claude-code-vault X` is `vault notes X`, and `vaultmcp X` is
`vault secret X`. Every command takes `-h`.
"""
_OLDER = """\
# Older commands

These commands keep working, though `vault --help` does not list them. Most come from
[Command Vault](switching-command-vault.md) and [claude-code-vault](switching-claude-code-vault.md).
For new habits, `find`, `list` and `status` in the [reference](reference.md) cover the searches and
listings. `make reference` writes this page from the code.

## Commands
"""
_SETTINGS = """\
## Settings

Flags come first, then the environment, then `config.toml` in your settings folder
(`~/.config/fieldvault/` on Linux), or the file that `VAULT_CONFIG` names. `index.ignore` is the key
`ignore` of the table `[index]`. A relative path starts at the file's folder.
"""


def commands(
    command: click.Command = main.vault_command,
    parent: click.Context | None = None,
    name: str = "vault",
) -> Iterator[click.Context]:
    """Every visible command, each before its subcommands."""
    context = click.Context(command, parent, name)
    yield context
    if isinstance(command, click.Group):
        for subname in command.list_commands(context):
            subcommand = command.get_command(context, subname)
            if subcommand and not subcommand.hidden:
                yield from commands(subcommand, context, subname)


def _table(headings: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    cells = [[cell.replace("|", r"\|") for cell in row] for row in rows]
    lines = [headings, ["---"] * len(headings), *cells] if cells else []
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _command(context: click.Context) -> Iterator[str]:
    command = context.command
    usage = [piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
    path = " ".join(filter(None, (step.info_name for step in _lineage(context))))
    yield f"### `{' '.join([path, *usage])}`\n"
    yield inspect.cleandoc(command.help or "").replace("\b\n", "") + "\n"
    options = (p.get_help_record(context) for p in command.params if isinstance(p, click.Option))
    yield _table(("Option", "Meaning"), ((f"`{o[0]}`", o[1]) for o in options if o))


def _lineage(context: click.Context) -> list[click.Context]:
    return [*(_lineage(context.parent) if context.parent else []), context]


def _fields(noun: str, fields: Iterable[Field]) -> str:
    def row(field: Field) -> tuple[str, ...]:
        kind = " or ".join(field.types) + (f": {', '.join(field.enum)}" if field.enum else "")
        if field.minimum is not None:
            kind += f", from {field.minimum}" + (f" to {field.maximum}" if field.maximum else "")
        default = "" if field.default is None else f"`{json.dumps(field.default)}`"
        return f"`{field.name}`", kind, "required" if field.required else default, field.help

    return _table((noun, "Type", "Default", "Meaning"), map(row, fields))


def _tool(operation: Operation) -> Iterator[str]:
    tool = operation.tool
    yield f"### `{tool.name}`" + ("\n" if tool.profile == "read" else f" ({tool.profile})\n")
    yield f"{tool.description}\n"
    yield _fields("Argument", tool.arguments)
    yield (
        f"Returns {', '.join(f'`{key}`' for key in tool.result_keys)}.\n"
        if tool.result_keys
        else ""
    )


def _is_listed(context: click.Context) -> bool:
    """Whether each help on the way to a command lists the next step."""
    steps = _lineage(context)
    return all(
        not isinstance(group.command, Group) or group.command.lists(str(step.info_name))
        for group, step in pairwise(steps)
    )


def pages() -> dict[str, str]:
    """Return the text of each page, by its file's name."""
    older = (block for one in commands() if not _is_listed(one) for block in _command(one))
    return {
        "reference.md": _reference(),
        "older-commands.md": "\n".join(filter(None, [_OLDER, *older])),
    }


def _reference() -> str:
    operations = [*toolsets.reading(["all"]), *toolsets.writing(), *admin.OPERATIONS]
    blocks = [_INTRODUCTION]
    blocks += (block for context in filter(_is_listed, commands()) for block in _command(context))
    blocks.append("## MCP tools\n")
    blocks += (block for operation in operations for block in _tool(operation))
    blocks += [_SETTINGS, _fields("Setting", settings.FIELDS)]
    variables = ((f"`{name}`", meaning) for name, meaning in VARIABLES.items())
    blocks += ["## Environment\n", _table(("Variable", "Meaning"), variables)]
    return "\n".join(filter(None, blocks))


if __name__ == "__main__":
    for name, text in pages().items():
        Path(sys.argv[1], name).write_bytes(text.encode())
