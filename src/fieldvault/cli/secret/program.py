"""Running the commands, whose every failure is status 1 and `  error: MESSAGE`."""

import sys

import click

from fieldvault import __version__
from fieldvault.cli.secret import secret_command
from fieldvault.core.errors import VaultError
from fieldvault.core.terminal import discard_stdout, make_output_tolerant, printable


def run_program(program: str, arguments: list[str]) -> int:
    make_output_tolerant()
    word = arguments[0] if arguments else "status"
    if word in ("-V", "--version"):
        click.echo(f"vaultmcp (fieldvault) {__version__}")
        return 0
    if word not in (*secret_command.commands, "-h", "--help"):
        usage = secret_command.get_help(click.Context(secret_command, info_name=program))
        click.echo(f"unknown command: {printable(word)}\n\n{usage}", err=True)
        return 1
    try:
        status = secret_command.main(arguments, program, standalone_mode=False)
        sys.stdout.flush()
        return status if isinstance(status, int) else 0
    except click.Abort:
        return 130
    except BrokenPipeError:
        discard_stdout()
        return 0
    except click.UsageError as error:
        usage = error.ctx.get_usage().replace("Usage:", "usage:") if error.ctx else ""
        message = f"{usage}\n  {error.format_message()}"
    except OSError as error:
        message = f"{error.strerror}: {error.filename}" if error.filename else str(error)
    except VaultError as error:
        message = str(error)
    click.echo(f"  error: {printable(message)}", err=True)
    return 1
