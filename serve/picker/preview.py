"""What the picker shows beside a command: its section of the note, or when it was run."""

from datetime import datetime

import click

from fieldvault.core.errors import NotFound
from fieldvault.core.terminal import printable
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.references import parse_reference

_LINES_BEFORE = 6  # so that the command is in view without scrolling
_MAX_LINES = 300


def preview(snapshot: Snapshot, reference: str) -> str:
    named = parse_reference(reference)
    lines = (_of_history if named.kind == "history" else _of_note)(snapshot, named.id)
    if not lines:
        raise NotFound("The command is no longer indexed.")
    return "\n".join(lines)


def _of_note(snapshot: Snapshot, command_id: int) -> list[str]:
    found = snapshot.db.execute(
        "SELECT c.document, d.path, c.line, c.text, s.name, s.start, s.end FROM commands c"
        " JOIN documents d ON d.row = c.document JOIN sections s USING (document, section)"
        " WHERE c.id = ?",
        (command_id,),
    ).fetchone()
    if found is None:
        return []
    document, path, line, command, heading, start, end = found
    text = snapshot.text(document)
    section = list(enumerate(text[start:end].decode().split("\n"), text.count(b"\n", 0, start) + 1))
    shown = [(number, words) for number, words in section if number >= line - _LINES_BEFORE]
    own = range(line, line + command.count("\n") + 1)
    return [
        f"{_styled(f'{path}:{line}', 'cyan')}  {_styled(heading)}",
        *(
            _styled(words, "green") if number in own else printable(words)
            for number, words in shown[:_MAX_LINES]
        ),
    ]


def _of_history(snapshot: Snapshot, history_id: int) -> list[str]:
    found = snapshot.db.execute(
        "SELECT text, source, occurrences, last_seen FROM history WHERE id = ?", (history_id,)
    ).fetchone()
    if found is None:
        return []
    command, source, runs, last_seen = found
    facts = "run once" if runs == 1 else f"run {runs:,} times"
    if last_seen is not None:
        facts += f", last on {datetime.fromtimestamp(last_seen):%Y-%m-%d at %H:%M}"
    return [
        f"{_styled(source, 'cyan')}  {facts}",
        *(_styled(words, "green") for words in command.split("\n")[:_MAX_LINES]),
    ]


def _styled(text: str, colour: str | None = None) -> str:
    return click.style(printable(text), fg=colour, bold=True)
