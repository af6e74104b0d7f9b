"""`vault show` and `vault open`."""

import shlex
import shutil
import sys
import textwrap
from contextlib import suppress
from typing import Any

import click

from fieldvault.cli.base import Session, command, words_argument
from fieldvault.cli.console import styled
from fieldvault.cli.options import options_of
from fieldvault.cli.search import layouts
from fieldvault.cli.search.last_hits import command_at, hit_named
from fieldvault.cli.search.screen import Screen, show
from fieldvault.core.errors import BadInput, NoSnapshot
from fieldvault.core.shell.programs import MAX_SCANNED_CHARACTERS
from fieldvault.core.terminal import notify, printable
from fieldvault.schemas.formats import place_in
from fieldvault.schemas.tools.writeups import READ_CONTEXT
from fieldvault.serve.picker.editor import (
    Place,
    editor_words,
    indexed_place,
    line_arguments,
    place_today,
)
from fieldvault.serve.search.explain import explain
from fieldvault.serve.search.paging import Record
from fieldvault.serve.tools.toolsets import call

_WIDEST_PART = 28
_GUTTER = 7
_SPARE_ROWS = 5
_FEWEST_ROWS = 8  # of context, however long the explanation
_STALE = {
    "changed": "The file has changed since it was indexed.",
    "section_unavailable": "The file no longer has this section.",
    "unavailable": "The file is not on this machine; this is the indexed text.",
}


@command("show", free_text=True)
@words_argument("hit", required=False)
@click.option("--explain", "line", metavar="COMMAND", help="Explain any command, flag by flag.")
@options_of(READ_CONTEXT, "reference")
def show_command(session: Session, /, hit: str, line: str | None, **paging: Any) -> None:
    """Read a hit in its context, with its command explained.

    HIT is a number from the last `vault find`, a reference, or a note's path.
    """
    if bool(hit) == (line is not None):
        raise click.UsageError("Name a hit, or give --explain a command in quotes.")
    if line is not None:
        if len(line) > MAX_SCANNED_CHARACTERS:
            raise BadInput(f"The command is longer than {MAX_SCANNED_CHARACTERS:,} characters.")
        return show(session, _explained(session, line), _explanation)
    reference, at = hit_named(session, hit)
    page = call(READ_CONTEXT, session.vault, {"reference": reference, **paging})
    if not paging["offset"] and (found := command_at(session, reference)):
        page |= _explained(session, found[0])
    is_glance = (
        sys.stdout.isatty() and not paging["offset"] and (at or "document:" not in reference)
    )
    place = indexed_place(session.vault, reference, at) if is_glance else None
    return show(session, page, lambda screen, _: _in_context(screen, page, place, hit))


def _explained(session: Session, line: str) -> Record:
    snapshot = None
    with suppress(NoSnapshot):  # which only adds the user's own entries to the catalogue
        snapshot = session.vault.snapshot()
    return {"command": line, "explanation": [part._asdict() for part in explain(snapshot, line)]}


def _explanation(screen: Screen, page: Record) -> None:
    """Add the command, and a line for each of its parts."""
    screen.lines += [styled(page["command"], bold=True), ""]
    parts = [
        (
            ("  " if part["role"] in ("program", "redirection") else "    ")
            + " ".join(part["words"].split()),
            part,
        )
        for part in page["explanation"]
        if part["meaning"] or part["role"] != "operand"
    ]
    column = max((len(words) for words, _ in parts if len(words) <= _WIDEST_PART), default=0) + 2
    width = max(shutil.get_terminal_size().columns - column, _WIDEST_PART)
    for words, part in parts:
        meaning = textwrap.wrap(printable(part["meaning"] or "(not in the catalogue)"), width)
        gap = " " * (column - len(words)) if len(words) < column - 1 else "\n" + " " * column
        said = styled(f"\n{' ' * column}".join(meaning), dim=not part["meaning"])
        screen.lines.append(styled(words, fg="green", bold=part["role"] == "program") + gap + said)


def _in_context(screen: Screen, page: Record, place: Place | None, hit: str) -> None:
    """Add the explanation, then the lines round `place` that fit the screen, or else the page."""
    source = page["source"]
    if "explanation" in page:
        _explanation(screen, page)
        screen.line()
    where = source.get("filename", "")
    if "path" in source:
        line = place.line if place else source.get("line_start", 1)
        where = f"{screen.file(source['path'])}{place_in(source['path'], line, None)}"
    screen.lines.append(f"{styled(where, fg='cyan')}  {styled(source['section'] or '', bold=True)}")
    remarks = [_STALE.get(page["source_status"])]
    if place:
        _around(screen, place)
        remarks.append(f"More: vault open {shlex.quote(hit)}, or pipe this to a pager.")
    elif page["content"] != page.get("command"):
        screen.line(f"\n{page['content'].rstrip()}")
        if page["truncated"]:
            remarks.append(f"More: vault show {shlex.quote(hit)} --offset {page['next_offset']}")
    elif "run" in page:
        layouts.runs(screen, "Before", page["before"])
        layouts.runs(screen, "This run", [page["run"] | {"command": page["command"]}])
        layouts.runs(screen, "After", page["after"])
    screen.lines += [styled(remark, dim=True) for remark in remarks if remark]


def _around(screen: Screen, place: Place) -> None:
    """Add numbered lines, a third of them before the hit's own."""
    size = shutil.get_terminal_size()
    room = max(size.lines - "\n".join(screen.lines).count("\n") - _SPARE_ROWS, _FEWEST_ROWS)
    lines = place.snapshot.text(place.document).decode().rstrip().split("\n")
    first = max(min(place.line, len(lines)) - room, 1)
    width = max(size.columns - _GUTTER, _WIDEST_PART)
    rows = [
        (number, index, piece)
        for number, line in enumerate(lines[first - 1 : place.line + room], first)
        if line.strip() or number == first or lines[number - 2].strip()
        for index, piece in enumerate(textwrap.wrap(printable(line[: width * room]), width) or [""])
    ]
    before = sum(number < place.line for number, _, _ in rows)
    for number, index, piece in rows[max(before - room // 3, 0) :][:room]:
        is_hit = number == place.line
        gutter = styled(f"{'' if index else number:>{_GUTTER - 2}}", fg="yellow", dim=not is_hit)
        screen.lines.append(f"{gutter}  {styled(piece, bold=is_hit)}")


@command("open", json=False)
@click.argument("hit")
def open_command(session: Session, hit: str) -> None:
    """Open a hit's note in your editor, at its line.

    HIT is a number from the last `vault find`, a reference, or a note's path.
    """
    import subprocess

    file, line = place_today(session.vault, *hit_named(session, hit))
    editor = editor_words()
    arguments = line_arguments(editor[0], file, line)
    if arguments is None:
        notify(f"It is at line {line}.")
    sys.exit(subprocess.call([*editor, *(arguments or [str(file)])]))
