"""`vault secret`, which is also the program `vaultmcp`."""

import click

from fieldvault import __version__
from fieldvault.cli.base import HELP_OPTIONS
from fieldvault.cli.secret import assistants, session, status, values


@click.group("secret", invoke_without_command=True, context_settings=HELP_OPTIONS)
@click.version_option(__version__, "-V", "--version", message="vaultmcp (fieldvault) %(version)s")
@click.pass_context
def secret_command(context: click.Context) -> None:
    """Keep secrets out of an assistant's transcript. With no command, show the status."""
    if context.invoked_subcommand is None:
        context.invoke(status.status_command)


@secret_command.command("help")
@click.pass_context
def help_command(context: click.Context) -> None:
    """Show the commands."""
    click.echo((context.parent or context).get_help())


for _command in (status.status_command, *values.COMMANDS, *session.COMMANDS, *assistants.COMMANDS):
    secret_command.add_command(_command)
secret_command.add_command(values.delete_command, "remove")
