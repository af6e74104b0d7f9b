"""`hook`, which an assistant runs, and `hooks`, which wires it in."""

from pathlib import Path

import click

from fieldvault.author import hooks
from fieldvault.author.hooks.install import SCOPES, WIRING, install, installed_hooks, settings_path
from fieldvault.cli.base import Command, Group, Session, json_option, pass_session
from fieldvault.cli.console import print_json
from fieldvault.core.terminal import printable

scope_option = click.option(
    "--scope",
    type=click.Choice(SCOPES),
    default="project",
    show_default=True,
    help="Which settings: this project's, its uncommitted local ones, or your own.",
)


@click.command("hook", cls=Command)
@click.argument("name", type=click.Choice(list(WIRING)))
def hook_command(name: str) -> None:
    """Answer one Claude Code event, read from standard input."""
    hooks.main([name])


@click.group("hooks", cls=Group)
def hooks_command() -> None:
    """Manage the Claude Code hooks that steer an assistant to the notes."""


@hooks_command.command("install")
@click.argument("names", nargs=-1, type=click.Choice(list(WIRING)))
@scope_option
def install_command(names: tuple[str, ...], scope: str) -> None:
    """Install the hooks named, or all three, in place of any earlier ones."""
    file = settings_path(scope, Path.cwd())
    chosen = [name for name in WIRING if name in names or not names]
    state = "Installed" if install(file, chosen) else "Already installed"
    click.echo(f"{state} in {file}: {', '.join(chosen)}.")


@hooks_command.command("uninstall")
@scope_option
def uninstall_command(scope: str) -> None:
    """Remove these hooks, and leave all others."""
    file = settings_path(scope, Path.cwd())
    click.echo(f"Removed the hooks from {file}." if install(file, []) else f"None are in {file}.")


@hooks_command.command("status")
@json_option
@pass_session
def status_command(session: Session) -> None:
    """List the hooks that apply in this folder."""
    found = installed_hooks(Path.cwd())
    if session.json:
        print_json([hook._asdict() | {"file": str(hook.file)} for hook in found])
        return
    for hook in found:
        advice = "  (outdated: run `hooks install`)" if hook.outdated else ""
        click.echo(printable(f"{hook.name:9} {hook.file}{advice}"))
    if not found:
        click.echo("No hooks are installed.")
