"""`fix`: small repairs to a note that change nothing in how it reads."""

import re
from collections.abc import Iterator

from fieldvault.author.edit.front_matter import closing_line
from fieldvault.author.edit.markup import Markup
from fieldvault.author.edit.splice import splice
from fieldvault.author.files.disk import Transaction
from fieldvault.author.files.paths import NoteFolders, NotePath, NotesOnDisk
from fieldvault.core.edits import Edit
from fieldvault.core.errors import VaultError
from fieldvault.core.text import decode

_LOOSE_DATE = re.compile(r"""["']?\d{4}-(\d\d?)-(\d\d?)\b""")
_TRAILING_SPACE = re.compile(r"(?<![ \t])[ \t]++$", re.MULTILINE)
_TEXT_BELOW = re.compile(r"\n[ \t]*+\S")
_NEEDS_ITS_SPACE = ("\\", "[ ]", "[x]")  # else a line break appears, or a checkbox goes


def fix_notes(places: NoteFolders, dry_run: bool) -> tuple[list[NotePath], list[str]]:
    """Repair every note. Return those that needed it, and why some could not be written."""
    fixed, refusals = [], []
    for place, data in NotesOnDisk(places).read():
        if (repaired := splice(data, repairs(Markup(decode(data))))) == data:
            continue
        try:
            file = places.writable(place).file
            if not dry_run:
                with Transaction() as disk:
                    disk.replace(file, data, repaired)
            fixed.append(place)
        except VaultError as refusal:
            refusals.append(refusal.message)
    return fixed, refusals


def repairs(note: Markup) -> list[Edit]:
    return [*_in_front_matter(note), *_in_body(note)] if note.front_matter.end else []


def _in_front_matter(note: Markup) -> Iterator[Edit]:
    entries = note.front_matter.entries
    for key, start, value_start, end in entries:
        date = key in ("date", "lastVerified") and _LOOSE_DATE.match(note.text, value_start, end)
        if date:
            yield from (Edit(*date.span(part), date[part].zfill(2)) for part in (1, 2))
        if note.text.count("\n", start, end) == 1:  # in a longer value, spaces may be its text
            yield from (
                Edit(*s.span(), "") for s in _TRAILING_SPACE.finditer(note.text, start, end)
            )
    is_indented = note.front_matter.fields and not entries
    if not is_indented and "description" not in map(str.lower, note.front_matter.fields):
        yield Edit(closing_line(note), closing_line(note), 'description: ""\n')


def _in_body(note: Markup) -> Iterator[Edit]:
    text = note.text
    end = len(text.rstrip(" \t\n"))
    end = text.find("\n", end) + 1 or len(text)
    html = [
        range(note.offset(start), note.offset(end))
        for start, end in note.outline.html
        if text.startswith("<pre", note.offset(start))
    ]
    for space in _TRAILING_SPACE.finditer(text, note.front_matter.end, end):
        start = space.start()
        is_line_break = (
            space[0].endswith("  ")
            and text[start - 1] != "\n"
            and _TEXT_BELOW.match(text, space.end())
        )
        is_verbatim = note.in_code(start) or any(start in block for block in html)
        if not (is_line_break or is_verbatim or text.endswith(_NEEDS_ITS_SPACE, 0, start)):
            yield Edit(*space.span(), "")
    if not note.in_code(len(text) - 1):
        yield Edit(end, len(text), "")
