"""`vault index`: bring the store up to date with its sources."""

import os
import shlex

import click

from fieldvault.cli.base import Command, Session, json_option, pass_session
from fieldvault.cli.store.building import index
from fieldvault.pipeline.embed.download import FAILED_FETCH
from fieldvault.pipeline.sources.roots import folders_of_type
from fieldvault.schemas.records import WRITEUP_TYPES


@click.command("index", cls=Command)
@click.argument("folders", nargs=-1, metavar="[DIR]...")
@click.option("-a", "--add", is_flag=True, help="Parse only what changed, which is the default.")
@click.option("-r", "--rebuild", is_flag=True, help="Parse everything again, from an empty base.")
@click.option(
    "-T",
    "--type",
    "writeup_type",
    type=click.Choice(WRITEUP_TYPES),
    help="Of the WRITEUPS variables, read only the one for this type, if it is set.",
)
@click.option("--no-promote", is_flag=True, help="Build and check, but go on serving the old one.")
@click.option("--allow-shrink", is_flag=True, help="Accept the loss of many documents.")
@click.option("--embed/--no-embed", default=None, help="Add vectors after the keyword snapshot.")
@click.option("--workers", type=click.IntRange(1, 64), help="Parsing processes.")
@click.option("--scheduler", metavar="URL", help="Share the work with `vault worker`, by luigid.")
@click.option("--test-command", metavar="COMMAND", help="In place of gate.test_command.")
@json_option
@pass_session
def index_command(
    session: Session,
    folders: tuple[str, ...],
    add: bool,
    rebuild: bool,
    writeup_type: str | None,
    no_promote: bool,
    allow_shrink: bool,
    embed: bool | None,
    workers: int | None,
    scheduler: str | None,
    test_command: str | None,
) -> None:
    """Index folders of Markdown, and remember them for the next time."""
    if add and rebuild:
        raise click.UsageError("--add and --rebuild exclude each other.")
    flags = {
        "embedding.enabled": embed,
        "index.workers": workers,
        "gate.test_command": test_command and _words(test_command),
    }
    settings = session.settings.overriding({k: v for k, v in flags.items() if v is not None})
    if embed:
        (settings.store.state / FAILED_FETCH).unlink(missing_ok=True)
    index(
        settings,
        folders=folders or folders_of_type(writeup_type),
        rebuild=rebuild,
        promote=not no_promote,
        allow_shrink=allow_shrink,
        scheduler=scheduler,
    )


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command, posix=os.name != "nt")
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--test-command") from None
