"""Keeping a command: as a note of its own, or at the end of a cheat sheet."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from fieldvault.author.edit.markup import Markup
from fieldvault.author.edit.writes import Reply, accepted, read_note, write
from fieldvault.author.files.paths import NoteFolders, NotePath
from fieldvault.author.project import templates
from fieldvault.core.edits import Edit
from fieldvault.core.errors import BadInput, NotFound
from fieldvault.guard.detect import MASK_PATTERN, detector_for
from fieldvault.pipeline.parse.commands.extract import Code
from fieldvault.pipeline.parse.formats.markup import fenced, hashtags
from fieldvault.pipeline.parse.markdown.front_matter import Value
from fieldvault.pipeline.parse.tables import Tables, tables_for
from fieldvault.serve.snapshot.reader import Vault

FOLDER = "commands"
BLANK = "<secret>"  # in place of a mask, for the picker to ask for
_SLUG_CHARACTERS = 60


class Entry(NamedTuple):
    command: str
    purpose: str
    tags: Sequence[str] = ()


def save(vault: Vault, entry: Entry, sheet: str | None, source: str | None) -> Reply:
    """Write a command at the end of the note `sheet`, which may be new, or else in a new note."""
    entry = _cleaned(vault, entry)
    tables = tables_for(vault.settings)
    block = _block(entry, tables)
    note_id = sheet or f"{FOLDER}/{templates.slug(entry.purpose[:_SLUG_CHARACTERS])}"

    def locate(places: NoteFolders) -> tuple[NotePath, bytes | None]:
        if sheet:
            with suppress(NotFound):
                found = places.existing(sheet, source)
                return found, read_note(vault.settings, found, None)
        return places.new(note_id, source), None

    def edits(note: Markup) -> list[Edit]:
        if entry.command in _commands(note.text, tables):
            raise BadInput(f"{note_id} has that command already, so nothing was written.")
        text = _addition(note.text, entry, block, sheet)
        result = Markup(note.text + text)
        if result.offset(result.outline.code_blocks[-1].start) < len(note.text):
            raise BadInput(f"Nothing was written: {note_id} ends inside a block of code.")
        return [Edit(len(note.text), len(note.text), text)]

    return write(vault, locate, edits) | {"command": entry.command}


def _cleaned(vault: Vault, entry: Entry) -> Entry:
    """Return the entry without secrets. A mask would be taken for one of the sheet's own."""
    given = (accepted(vault.settings, text).strip() for text in entry[:2])
    redacted = detector_for(vault.settings).redact_each([*given])
    command, purpose = (MASK_PATTERN.sub(BLANK, text) for text in redacted)
    if not (command and purpose):
        raise BadInput("A command and its purpose are both needed, so nothing was written.")
    tags = [tag for tag in dict.fromkeys(re.split(r"[\s,#]+", " ".join(entry.tags))) if tag]
    if odd := next((tag for tag in tags if re.search(r"[!-,.:-@\[-^`{-~]", tag)), None):
        raise BadInput(f"`{odd[:100]}` is no tag: use letters, digits, `-`, `_` and `/`.")
    return Entry(command, " ".join(purpose.split()).rstrip(":"), tags)


def _block(entry: Entry, tables: Tables) -> str:
    """Return a block that can be pasted, or one with a prompt if only that reads as the command."""
    bare, prompted = (
        fenced(f"# {entry.purpose}\n{prompt}{entry.command}", "bash").strip()
        for prompt in ("", "$ ")
    )
    return next(
        (one for one in (bare, prompted) if _commands(one, tables) == [entry.command]), bare
    )


def _commands(text: str, tables: Tables) -> list[str]:
    return [command.text for command in Code(Markup(text).outline, tables).commands]


def _addition(note: str, entry: Entry, block: str, sheet: str | None) -> str:
    fields: dict[str, Value] = {"title": entry.purpose, "date": templates.today()}
    if not sheet:
        return templates.note_text(fields | ({"tags": [*entry.tags]} if entry.tags else {}), block)
    text = f"{hashtags(entry.tags)}\n\n{block}".lstrip()
    if not note:
        return templates.note_text(fields | {"title": sheet.rpartition("/")[2]}, text)
    return "\n" * (2 - note[-2:].count("\n") * note.endswith("\n")) + f"{text}\n"
