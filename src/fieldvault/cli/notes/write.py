"""The write tools as commands. Their text comes from standard input, or from `--file`."""

from typing import Any, BinaryIO

import click

from fieldvault.author.operations import APPEND, CREATE, MOVE, OVERWRITE, REPLACE
from fieldvault.cli.base import Session, command
from fieldvault.cli.console import report
from fieldvault.cli.options import options_of
from fieldvault.core.errors import BadInput
from fieldvault.core.terminal import notify
from fieldvault.core.text import decode
from fieldvault.serve.tools.operation import Operation


def _command(
    name: str, operation: Operation, help: str, text: str = "", *arguments: click.Argument
) -> click.Command:
    """Declare a tool's command. `text` is the tool's argument that standard input fills."""
    parameters: list[click.Parameter] = [click.Argument(["id"]), *arguments]
    taken = " ".join([text, *(parameter.name or "" for parameter in parameters)])
    if text:
        about = "Read the text from this file, not from standard input."
        parameters.append(click.Option(["--file"], type=click.File("rb"), default="-", help=about))

    @command(name, help=help, params=parameters)
    @options_of(operation.tool, taken)
    def write(session: Session, /, file: BinaryIO | None = None, **given: Any) -> None:
        _perform(session, operation, given | ({text: _text(session, file)} if file else {}))

    return write


def _positional(name: str, metavar: str, **settings: Any) -> click.Argument:
    argument = click.Argument([name], metavar=metavar, required=True, **settings)
    argument.name = name  # click would lower its case
    return argument


_HEADINGS = _positional("headingPath", "HEADINGS...", nargs=-1)
_IN_SECTION = "the section under HEADINGS, outermost first."
create_command = _command("create", CREATE, "Make a note whose body is standard input.", "body")
write_command = _command(
    "write",
    OVERWRITE,
    "Replace a note's body with standard input, and merge any front matter.",
    "content",
)
append_command = _command(
    "append", APPEND, f"Add standard input to {_IN_SECTION}", "content", _HEADINGS
)
replace_command = _command(
    "replace", REPLACE, f"Put standard input in place of {_IN_SECTION}", "content", _HEADINGS
)
move_command = _command("move", MOVE, MOVE.tool.description, "", _positional("newId", "NEW_ID"))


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


def _perform(session: Session, operation: Operation, arguments: dict[str, Any]) -> None:
    reply = operation(session.vault, arguments)
    lines = [
        f"Wrote {reply['note']['id']}, revision {reply['note']['revision'][:12]}",
        *(f"Rewrote links in {note_id}" for note_id in reply.get("updatedNotes", ())),
        *(f"Made the stub {note_id}" for note_id in reply.get("createdStubs", ())),
        *(
            f"Mentions “{mention['matchedText']}” without linking to {mention['target']}"
            for mention in reply.get("suggestedLinks", ())
        ),
    ]
    report(session, reply, lines)
    for warning in () if session.json else reply["warnings"]:
        notify(warning)
