"""`vault mcp install`: put our server in the clients' settings, beside whatever is there."""

import os
import shlex
import sys
from typing import NamedTuple

import click
from click.core import ParameterSource

from fieldvault.assistants.editor import Json, launcher_path, section
from fieldvault.assistants.servers import (
    SERVER_NAME,
    Client,
    command_line,
    known_clients,
    servers_of,
    snippet,
)
from fieldvault.cli.base import Command, Session, json_option, pass_session
from fieldvault.cli.console import print_json
from fieldvault.core.errors import BadInput, NotFound
from fieldvault.core.terminal import notify, printable
from fieldvault.schemas.settings import Settings
from fieldvault.serve.failures import explain
from fieldvault.serve.tools import toolsets

_PLANNED = {"added": "would add", "updated": "would update", "removed": "would remove"}


class Server(NamedTuple):
    start: list[str]  # the command line, up to `mcp`
    options: list[str]  # after `mcp`; with none, an entry keeps its own
    variables: dict[str, str]


class Outcome(NamedTuple):
    action: str  # one of _PLANNED, or `unchanged` or `refused`
    entry: Json | None
    error: str | None = None


@click.command("install", cls=Command)
@click.option(
    "--client",
    "names",
    type=click.Choice(list(known_clients())),
    multiple=True,
    help="Only this client, found or not; may be repeated.",
)
@click.option("--tools", metavar="NAMES", help="Have the server offer these sets or tools.")
@click.option("--allow-write", is_flag=True, help="Have the server offer the tools that write.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--remove", is_flag=True, help="Take the server out again.")
@json_option
@pass_session
def install_command(
    session: Session,
    names: tuple[str, ...],
    tools: str | None,
    allow_write: bool,
    dry_run: bool,
    remove: bool,
) -> None:
    """Register this store's server with the MCP clients on this machine."""
    _refuse_serving_options(click.get_current_context())
    server = None if remove else _server(session.settings, tools, allow_write)
    known = known_clients()
    chosen = names or [name for name, client in known.items() if client.is_found()]
    if not chosen:
        raise NotFound("No MCP client was found.", f"Name one with --client: {', '.join(known)}.")
    outcomes = {name: _apply(known[name], server, dry_run) for name in dict.fromkeys(chosen)}
    if session.json:
        print_json(
            [
                {
                    "client": name,
                    "file": str(known[name].file),
                    "dry_run": dry_run,
                    **done._asdict(),
                }
                for name, done in outcomes.items()
            ]
        )
    else:
        _report({known[name]: done for name, done in outcomes.items()}, dry_run)
    sys.exit(int(any(done.error for done in outcomes.values())))


def _refuse_serving_options(context: click.Context) -> None:
    """In `vault mcp --allow-write install`, the option would be dropped in silence."""
    serving = context.parent
    if serving and ParameterSource.COMMANDLINE in map(serving.get_parameter_source, serving.params):
        raise click.UsageError("Options go after `install`, which registers a stdio server.")


def _server(settings: Settings, tools: str | None, allow_write: bool) -> Server:
    """A client has neither the shell's variables nor its PATH, so everything is spelt out."""
    start = [launcher_path("fieldvault"), "--store", str(settings.store.root)]
    for flag, path in (("--vault", settings.notes_root), ("--db", settings.database)):
        start += [flag, str(path)] if path else []
    options = ["--allow-write"] if allow_write else []
    if tools:
        toolsets.reading(map(str.strip, tools.split(",")))  # a misspelling fails now, in view
        options += ["--tools", tools]
    is_moved = os.environ.get("VAULT_CONFIG") or os.environ.get("XDG_CONFIG_HOME")
    variables = {"VAULT_CONFIG": str(settings.file)} if is_moved and settings.file.exists() else {}
    return Server([*start, "mcp"], options, variables)


def _apply(client: Client, server: Server | None, dry_run: bool) -> Outcome:
    """One client's refusal does not stop the others."""
    try:
        servers = servers_of(client)
        old = servers.entries.get(SERVER_NAME)
        new = _entry(client, server, old) if server else None
        if new == old:
            return Outcome("unchanged", new)
        if not dry_run:
            servers.put(SERVER_NAME, new)
    except (BadInput, OSError) as error:
        return Outcome("refused", _entry(client, server, None) if server else None, explain(error))
    return Outcome("removed" if new is None else "added" if old is None else "updated", new)


def _entry(client: Client, server: Server, old: Json | None) -> Json:
    """What the user added to an earlier entry stays: variables, timeouts, options after `mcp`."""
    before = command_line(old)
    if old is not None and not before:
        raise BadInput(
            f"{client.file} was left as it is, because its `{SERVER_NAME}` starts no program.",
            "To replace that entry, use --remove first.",
        )
    kept = before[before.index("mcp") + 1 :] if "mcp" in before else []
    entry: Json = {"type": "stdio"} if client.states_transport else {}
    entry |= old or {}
    entry |= {"command": server.start[0], "args": [*server.start[1:], *(server.options or kept)]}
    if server.variables:
        entry["env"] = section(client.file, entry, "env") | server.variables
    return entry


def _report(outcomes: dict[Client, Outcome], dry_run: bool) -> None:
    for client, (action, entry, error) in outcomes.items():
        said = _PLANNED.get(action, action) if dry_run else action
        click.echo(printable(f"{client.title:15} {said:12} {client.file}"))
        if error:
            notify(f"  {error}")
            if entry:
                notify(f"  Or merge this in yourself:\n{snippet(client, entry)}")
        elif dry_run and entry:
            click.echo(printable(f"  {shlex.join(command_line(entry))}"))
    if not dry_run and any(done.action in _PLANNED for done in outcomes.values()):
        notify("Restart each client that changed.")
