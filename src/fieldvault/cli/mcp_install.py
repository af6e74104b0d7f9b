"""`vault mcp install`: put our server in the clients' settings, beside whatever is there."""

import shlex
import sys

import click
from click.core import ParameterSource

from fieldvault.assistants.installer import Change, apply, plan
from fieldvault.assistants.programs import command_line
from fieldvault.assistants.servers import McpServer
from fieldvault.assistants.table import mcp_clients
from fieldvault.cli.base import Session, command
from fieldvault.cli.console import print_json, say
from fieldvault.core.errors import NotFound
from fieldvault.core.terminal import notify
from fieldvault.serve.failures import explain
from fieldvault.serve.tools import toolsets

_PLANNED = {"added": "would add", "updated": "would update", "removed": "would remove"}


@command("install")
@click.option(
    "--client",
    "names",
    type=click.Choice(list(mcp_clients())),
    multiple=True,
    help="Only this client, found or not; may be repeated.",
)
@click.option("--tools", metavar="NAMES", help="Have the server offer these sets or tools.")
@click.option("--allow-write", is_flag=True, help="Have the server offer the tools that write.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--remove", is_flag=True, help="Take the server out again.")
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
    options = ["--allow-write"] if allow_write else []
    if tools and not remove:
        toolsets.reading(map(str.strip, tools.split(",")))  # a misspelling fails now, in view
        options += ["--tools", tools]
    known = mcp_clients()
    chosen = names or [name for name, client in known.items() if client.is_found()]
    if not chosen:
        raise NotFound("No MCP client was found.", f"Name one with --client: {', '.join(known)}.")
    servers = {name: McpServer(known[name], session.settings, options) for name in chosen}
    changes = (plan if dry_run else apply)(servers.values(), remove=remove)
    if session.json:
        print_json(
            [
                {
                    "client": name,
                    "file": str(server.file),
                    "dry_run": dry_run,
                    "action": change.action,
                    "entry": server.entry() if change.error and not remove else change.after,
                    "error": change.error and explain(change.error),
                }
                for (name, server), change in zip(servers.items(), changes, strict=True)
            ]
        )
    else:
        for server, change in zip(servers.values(), changes, strict=True):
            _report(server, change, dry_run, remove)
        if not dry_run and any(change.is_edit for change in changes):
            notify("Restart each client that changed.")
    sys.exit(int(any(change.error for change in changes)))


def _refuse_serving_options(context: click.Context) -> None:
    """Refuse `vault mcp --allow-write install`, whose option would be dropped in silence."""
    serving = context.parent
    if serving and ParameterSource.COMMANDLINE in map(serving.get_parameter_source, serving.params):
        raise click.UsageError("Options go after `install`, which registers a stdio server.")


def _report(server: McpServer, change: Change, dry_run: bool, remove: bool) -> None:
    said = _PLANNED.get(change.action, change.action) if dry_run else change.action
    say(f"{server.assistant.title:15} {said:12} {server.file}")
    if change.error:
        notify(f"  {explain(change.error)}")
        if not remove:
            notify(f"  Or merge this in yourself:\n{server.snippet()}")
    elif dry_run and change.after:
        say(f"  {shlex.join(command_line(change.after))}")
