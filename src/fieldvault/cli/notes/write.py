"""The write tools as commands. Their text comes from standard input, or from `--file`."""

from typing import Any, BinaryIO

import click

from fieldvault.author import operations
from fieldvault.cli.base import Command, Session, json_option, pass_session
from fieldvault.cli.console import print_json
from fieldvault.core.errors import BadInput
from fieldvault.core.terminal import notify, printable
from fieldvault.core.text import decode
from fieldvault.schemas.notes import STATUSES, TYPES
from fieldvault.schemas.tools.authoring import EXPECTED_REVISION, SOURCE
from fieldvault.serve.tools.operation import Operation

source_option = click.option("--source", metavar="DIR", help=SOURCE.help)
revision_option = click.option(
    "--expected-revision",
    EXPECTED_REVISION.name,
    metavar="SHA256",
    help="Refuse if the file's hash is no longer this.",
)
file_option = click.option(
    "--file",
    type=click.File("rb"),
    default="-",
    help="Read the text from this file, not from standard input.",
)


@click.command("create", cls=Command)
@click.argument("id")
@click.option("--type", required=True, metavar="TYPE", help=f"Usually one of: {', '.join(TYPES)}.")
@click.option("--title", required=True, help="The note's title.")
@click.option("--tag", "tags", multiple=True, help="A tag; repeat it for more.")
@click.option("--description", help="What the note covers, in a line.")
@click.option("--summary", help="Its conclusion, shown in search results.")
@click.option("--status", type=click.Choice(STATUSES), help="By default, current.")
@file_option
@source_option
@json_option
@pass_session
def create_command(session: Session, /, file: BinaryIO, **arguments: Any) -> None:
    """Make a note whose body is standard input."""
    _perform(session, operations.CREATE, body=_text(session, file), **arguments)


@click.command("write", cls=Command)
@click.argument("id")
@file_option
@revision_option
@source_option
@json_option
@pass_session
def write_command(session: Session, /, file: BinaryIO, **arguments: Any) -> None:
    """Replace a note's body with standard input, and merge any front matter."""
    _perform(session, operations.OVERWRITE, content=_text(session, file), **arguments)


def _section_command(name: str, operation: Operation, effect: str) -> click.Command:
    @click.command(name, cls=Command, help=f"{effect} the section under HEADINGS, outermost first.")
    @click.argument("id")
    @click.argument("headings", nargs=-1, required=True)
    @file_option
    @revision_option
    @source_option
    @json_option
    @pass_session
    def command(
        session: Session, /, file: BinaryIO, headings: tuple[str, ...], **rest: Any
    ) -> None:
        _perform(session, operation, headingPath=headings, content=_text(session, file), **rest)

    return command


append_command = _section_command("append", operations.APPEND, "Add standard input to")
replace_command = _section_command("replace", operations.REPLACE, "Put standard input in place of")


@click.command("move", cls=Command)
@click.argument("id")
@click.argument("new_id")
@revision_option
@source_option
@json_option
@pass_session
def move_command(session: Session, /, new_id: str, **arguments: Any) -> None:
    """Move or rename a note, and rewrite the links to it and from it."""
    _perform(session, operations.MOVE, newId=new_id, **arguments)


def _text(session: Session, file: BinaryIO) -> str:
    if file.isatty():
        notify("Type the text, then press Ctrl-D.")
    limit = session.settings.values["index.max_file_bytes"]
    data = file.read(limit + 1)
    if len(data) > limit:
        raise BadInput(f"The text is past the limit of {limit:,} bytes (index.max_file_bytes).")
    text = decode(data)
    if "\ufffd" in text and "\ufffd".encode() not in data:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise BadInput(f"Line {line} of the text is not valid UTF-8.", hint="Nothing was written.")
    return text


def _perform(session: Session, operation: Operation, /, **arguments: Any) -> None:
    reply = operation(session.vault, arguments)
    if session.json:
        print_json(reply)
        return
    lines = [
        f"Wrote {reply['note']['id']}, revision {reply['note']['revision'][:12]}",
        *(f"Rewrote links in {note_id}" for note_id in reply.get("updatedNotes", ())),
        *(f"Made the stub {note_id}" for note_id in reply.get("createdStubs", ())),
        *(
            f"Mentions “{mention['matchedText']}” without linking to {mention['target']}"
            for mention in reply.get("suggestedLinks", ())
        ),
    ]
    click.echo(printable("\n".join(lines)))
    for warning in reply["warnings"]:
        notify(warning)
