"""The commands that stand between secrets and an assistant."""

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fieldvault.assistants.hooks import HookSet, guard_hooks, installed_guards
from fieldvault.assistants.installer import apply_all
from fieldvault.assistants.table import Assistant, guardable
from fieldvault.cli.secret.console import Lenient, new_passphrase, passphrase_prompt, say, warn
from fieldvault.core.errors import BadInput
from fieldvault.core.terminal import printable
from fieldvault.guard.agent import client
from fieldvault.guard.redact.placeholders import PLACEHOLDER
from fieldvault.guard.store import keys
from fieldvault.guard.store.folder import Folder
from fieldvault.schemas.settings import load_settings

if TYPE_CHECKING:
    from fieldvault.guard.redact.conceal import Concealer

_NOT_FOUND, _NOT_EXECUTABLE = 127, 126  # as a shell reports them

_global_option = click.option(
    "-g", "--global", "for_user", is_flag=True, help="In your home folder, not in this project."
)
_assistant_option = click.option(
    "-a",
    "--assistant",
    "names",
    type=click.Choice([*guardable(), "all"]),
    multiple=True,
    help="Which assistant; may be repeated.",
)


def _chosen(names: tuple[str, ...]) -> list[Assistant]:
    return [row for name, row in guardable().items() if name in names or "all" in names]


def _parts(rows: list[Assistant], for_user: bool, fail_closed: bool = False) -> list[HookSet]:
    project = None if for_user else Path.cwd()
    return [part for row in rows for part in guard_hooks(row, project, fail_closed)]


@click.command("install", cls=Lenient)
@_global_option
@_assistant_option
def install_command(for_user: bool, names: tuple[str, ...]) -> None:
    """Register the hooks, with Claude Code by default, and create the vault if there is none."""
    fail_closed = load_settings().values["secrets.fail_closed"]
    rows = _chosen(names or ("claude",))
    for change in apply_all(_parts(rows, for_user, fail_closed)):
        if change.after:
            count = f"registered {len(change.after)} hook(s)"
            say(f"{count if change.is_edit else 'hooks already registered'} in {change.part.file}")
    finish_install(rows)


def finish_install(rows: list[Assistant]) -> None:
    """Create the store if there is none, and say what the user must still do."""
    for row in rows:
        if row.hooks and row.hooks.approval:
            say(f"note: {row.hooks.approval}")
    for assistant, file, is_global, state in installed_guards(Path.cwd()):
        if state in ("old", "earlier"):
            command = f"vaultmcp install --assistant {assistant.name}{' --global' * is_global}"
            warn(f"{file} has older hooks; run `{command}` too.")
    folder = Folder.current()
    try:
        keys.create_store(folder, new_passphrase)
    except BadInput as error:
        say(f"note: secrets will be masked but not stored, because {error}")
    if folder.wrapped_key.exists():
        say("note: the key is not in a keychain, so hooks need `vaultmcp unlock` or VAULTMCP_KEY.")


@click.command("uninstall")
@_global_option
@_assistant_option
def uninstall_command(for_user: bool, names: tuple[str, ...]) -> None:
    """Remove the hooks, from every assistant by default. The vault stays."""
    changes = apply_all(_parts(_chosen(names or ("all",)), for_user), remove=True)
    for change in (edits := [change for change in changes if change.is_edit]):
        say(f"removed {len(change.before)} hook(s) from {change.part.file}")
    if not edits:
        say(f"no hooks registered under {Path.home() if for_user else Path.cwd()}")


@click.command("hook", cls=Lenient)
@click.argument("assistant", default="")
def hook_command(assistant: str) -> None:
    """Answer one event on standard input. Assistants run this."""
    sys.exit(client.hook(assistant))


def _concealer(context: str, *, strict: bool, needs_key: bool = False) -> "Concealer":
    from fieldvault.guard.detect import detector_for
    from fieldvault.guard.redact.conceal import Concealer
    from fieldvault.guard.redact.known_values import KnownValues

    folder, known = Folder.current(), None
    try:
        key = keys.find_key(folder, lenient=True, ask=passphrase_prompt())
        known = KnownValues.open(folder, key)
    except keys.Locked as error:
        if needs_key:
            raise
        if folder.is_initialized():
            warn(f"{error} Stored values are not searched for.")
    return Concealer(detector_for(load_settings(), strict=strict), known, context)


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True)
@click.option(
    "--json-lines", is_flag=True, help="Keep each line of output JSON, for an MCP server."
)
def run_command(command: tuple[str, ...], json_lines: bool) -> None:
    """Run COMMAND with each [vault:ALIAS] resolved, and hide secrets in its output.

    Placeholders work in arguments, in environment variables and in the script of `bash -c`.
    """
    from fieldvault.guard.redact.run import resolve, run

    aliases = dict.fromkeys(PLACEHOLDER.findall(" ".join(command)))
    fail_closed = load_settings().values["secrets.fail_closed"]
    concealer = _concealer("run", strict=True, needs_key=bool(aliases) or fail_closed)
    in_variables = PLACEHOLDER.findall(" ".join(os.environ.values()))
    aliases |= dict.fromkeys(alias for alias in in_variables if alias in concealer.values)
    values = {
        alias: concealer.known.store.get(alias, "run") for alias in aliases if concealer.known
    }
    resolved, environment = resolve(command, os.environ, values)
    try:
        status = run(resolved, environment, concealer, json_lines)
    except BrokenPipeError:
        raise
    except OSError as error:  # its file name is the resolved one, which may hold a value
        click.echo(printable(f"  error: {command[0]}: {error.strerror}"), err=True)
        status = _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_EXECUTABLE
    if concealer.failure:
        warn(f"new secrets were masked, and not stored: {concealer.failure}")
    sys.exit(status)


@click.command("scan")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.pass_context
def scan_command(context: click.Context, paths: tuple[Path, ...], as_json: bool) -> None:
    """Report where files and transcripts hold secrets, without printing any. Exits 1 if so."""
    from fieldvault.guard.redact.scan import scan

    report = scan(paths, _concealer("scan", strict=False))
    if as_json or getattr(context.obj, "json", False):
        leaks = [leak._asdict() for leak in report.leaks]
        click.echo(json.dumps({**report._asdict(), "leaks": leaks}, indent=2))
    else:
        for path, line, secret in report.leaks:
            click.echo(printable(f"{path}:{line}: {secret}"))
        for path, reason in report.skipped.items():
            warn(f"skipped {path}: {reason}")
        click.echo(f"  {len(report.leaks)} leak(s) in {report.files} file(s) searched", err=True)
    sys.exit(1 if report.leaks else 0)


COMMANDS = (install_command, uninstall_command, hook_command, run_command, scan_command)
