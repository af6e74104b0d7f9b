"""The one runner: every launcher runs its command here, and every error is rendered here."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import click

from fieldvault.cli.base import Session
from fieldvault.core.startup import freeze
from fieldvault.core.terminal import discard_stdout, make_output_tolerant, notify
from fieldvault.serve.failures import USER_ERRORS, explain, for_store


class Conventions(NamedTuple):
    """How a group of commands fails. Scripts rely on it, so `compat` states each old tool's."""

    usage_status: int = 2
    broken_pipe_status: int = 1  # no success, for the verdict may be what was cut off
    error: str = "Error: {message}"
    usage_error: str = "Usage: {path} {usage}\nTry '{path} --help' for help.\n\nError: {message}"
    unknown_command: str = usage_error


def run(
    command: click.Command,
    conventions: Mapping[str, Conventions],
    arguments: Sequence[str] | None = None,
    program: str | None = None,
) -> int:
    """Run a command line and return its exit status. `conventions` are by the name of a group."""
    make_output_tolerant()
    session = Session()
    session.groups.append(command.name or "")

    def in_force() -> Conventions:
        groups = [name for name in session.groups if name in conventions]
        return conventions[groups[-1]] if groups else Conventions()

    try:
        status = command.main(arguments, program, obj=session, standalone_mode=False)
        sys.stdout.flush()
        return status if isinstance(status, int) else 0
    except click.Abort:
        return 130
    except click.exceptions.NoArgsIsHelpError as bare:
        click.echo(bare.format_message())
        return 1
    except click.UsageError as error:
        notify(_misuse(error, error.ctx or click.Context(command), in_force()))
        return in_force().usage_status
    except BrokenPipeError:
        discard_stdout()
        return in_force().broken_pipe_status
    except Exception as error:
        message = explain(error) if isinstance(error, USER_ERRORS) else _unexpected(error)
        if any(session.location.values()) and "settings" in vars(session):
            message = for_store(session.settings, message)  # a variable would still be in force
        as_text = in_force().error.format(message=message)
        notify(json.dumps({"error": message}) if session.json else as_text)
        return 1
    finally:
        freeze()  # or Python collects every module as it exits, which outlasts a search


def _misuse(error: click.UsageError, context: click.Context, conventions: Conventions) -> str:
    unknown = error.command_name if isinstance(error, click.exceptions.NoSuchCommand) else None
    return (conventions.unknown_command if unknown else conventions.usage_error).format(
        path=context.command_path,
        usage=" ".join(context.command.collect_usage_pieces(context)),
        message=error.format_message(),
        word=unknown,
    )


def _unexpected(error: Exception) -> str:
    """Say where a bug or damaged data failed. The message is left out: it may quote a secret."""
    from traceback import extract_tb

    frame = extract_tb(error.__traceback__)[-1]
    return (
        f"Unexpected {type(error).__name__} at {os.path.basename(frame.filename)}:{frame.lineno}. "
        "If `vault snapshot verify` finds no damage, this is a bug."
    )
