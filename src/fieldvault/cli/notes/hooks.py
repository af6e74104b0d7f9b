"""`hook`, which an assistant runs, and `hooks`, which wires it in."""

from pathlib import Path

import click

from fieldvault.assistants.hooks import NOTES_HOOKS, SCOPES, installed_hooks, notes_hooks
from fieldvault.assistants.installer import apply_all
from fieldvault.author import hooks
from fieldvault.cli.base import Command, Group, Session, command
from fieldvault.cli.console import report

scope_option = click.option(
    "--scope",
    type=click.Choice(SCOPES),
    default="project",
    show_default=True,
    help="Which settings: this project's, its uncommitted local ones, or your own.",
)


@click.command("hook", cls=Command)
@click.argument("name", type=click.Choice(list(NOTES_HOOKS)))
@click.option("--fail", is_flag=True, help="Exit with 1 after a report, so that it is shown.")
def hook_command(name: str, fail: bool) -> None:
    """Answer one Claude Code event, read from standard input."""
    if status := hooks.main([name, *["--fail"] * fail]):
        raise SystemExit(status)


@click.group("hooks", cls=Group)
def hooks_command() -> None:
    """Manage the Claude Code hooks that steer an assistant to the notes."""


@hooks_command.command("install", cls=Command)
@click.argument("names", nargs=-1, type=click.Choice(list(NOTES_HOOKS)))
@scope_option
def install_command(names: tuple[str, ...], scope: str) -> None:
    """Install the hooks named, or all three, in place of any earlier ones."""
    chosen = [name for name in NOTES_HOOKS if name in names or not names]
    [change] = apply_all([notes_hooks(scope, Path.cwd(), chosen)])
    state = "Installed" if change.is_edit else "Already installed"
    click.echo(f"{state} in {change.part.file}: {', '.join(chosen)}.")


@hooks_command.command("uninstall", cls=Command)
@scope_option
def uninstall_command(scope: str) -> None:
    """Remove these hooks, and leave all others."""
    [change] = apply_all([notes_hooks(scope, Path.cwd(), ())], remove=True)
    said = "Removed the hooks from" if change.is_edit else "None are in"
    click.echo(f"{said} {change.part.file}.")


@command("status", hooks_command)
def status_command(session: Session) -> None:
    """List the hooks that apply in this folder."""
    found = list(installed_hooks(Path.cwd()))
    advice = "  (outdated: run `hooks install`)"
    lines = [
        f"{hook.name:9} {hook.file}{advice * (hook.outdated or hook.unseen)}" for hook in found
    ]
    records = [hook._asdict() | {"file": str(hook.file)} for hook in found]
    report(session, records, lines or ["No hooks are installed."])
