"""Opening a hit in the user's editor: its file, its line as it is today, and the arguments."""

import json
import os
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

from fieldvault.core.errors import BadInput, NotFound
from fieldvault.core.text import decode
from fieldvault.schemas.environment import variable
from fieldvault.schemas.formats import has_lines
from fieldvault.schemas.kinds import KINDS
from fieldvault.serve.search.hybrid.federation import member
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.snapshot.references import not_indexed, parse_reference

_STYLES = {
    "+{line} {file}": "vi vim nvim gvim mvim view nano pico emacs emacsclient mg micro kak joe"
    " gedit editor sensible-editor",
    "--goto {file}:{line}": "code code-insiders codium cursor windsurf",
    "{file}:{line}": "subl sublime_text hx helix zed",
    "--line {line} {file}": "kate mate idea pycharm",
}


def editor_words() -> list[str]:
    """Return the editor and its own arguments, as in `code --wait`. No shell reads them."""
    stated = variable("VISUAL").strip() or variable("EDITOR").strip()
    stated = stated or ("notepad" if os.name == "nt" else "vi")
    try:
        # A path with spaces is often left unquoted.
        words = [stated] if shutil.which(stated) else shlex.split(stated, posix=os.name != "nt")
    except ValueError as error:
        raise BadInput(f"The editor `{stated}` cannot be read: {error}.") from None
    program, *arguments = words
    if not (found := shutil.which(os.path.expanduser(program.strip('"')))):
        raise BadInput(f"The editor `{program}` is not installed.", "Set VISUAL or EDITOR.")
    return [found, *arguments]


def line_arguments(program: str, file: Path, line: int) -> list[str] | None:
    """Return the arguments that open a line, or None: an unknown editor might create `+12`."""
    for style, names in _STYLES.items():
        if Path(program).stem.lower() in names.split():
            return [word.format(file=file, line=line) for word in style.split()]
    return None


class Place(NamedTuple):
    """Where a hit stands in the indexed text of its note."""

    snapshot: Snapshot
    document: int
    path: str
    sha256: str
    line: int


def indexed_place(vault: Vault, reference: str, line: int | None = None) -> Place | None:
    """Return a hit's place, or None if it is in no note. A given `line` replaces the hit's own."""
    named = parse_reference(reference)
    tables = {kind.reference: kind.table for kind in KINDS.values() if kind.in_notes}
    if named.kind == "document":
        select = "SELECT row, path, sha256, 1 FROM documents t"
    elif table := tables.get(named.kind):
        select = (
            f"SELECT d.row, path, sha256, line FROM {table} t JOIN documents d ON d.row = document"
        )
    else:
        return None
    snapshot = member(vault, named.vault).snapshot()
    found = snapshot.db.execute(f"{select} WHERE t.id = ? LIMIT 1", (named.id,)).get
    if found is None:
        raise not_indexed(named.kind, named.id)
    place = Place(snapshot, *found)
    return place._replace(line=line or place.line)


def place_today(vault: Vault, reference: str, line: int | None = None) -> tuple[Path, int]:
    """Return a hit's file, and its line as the file is now."""
    reading = f"`vault show {reference.strip().partition('@')[0]}` shows the indexed text."
    if (place := indexed_place(vault, reference, line)) is None:
        raise BadInput(f"A line of {parse_reference(reference).kind} is in no note.", reading)
    file = place.snapshot.locate(place.path, place.sha256)
    if file is None:
        raise NotFound(f"The file {place.path} is no longer in any source folder.", reading)
    if not has_lines(place.path):
        select = """SELECT headings FROM sections WHERE document = ? AND line <= ?
            ORDER BY section DESC LIMIT 1"""
        headings = json.loads(
            place.snapshot.db.execute(select, (place.document, place.line)).get or "[]"
        )
        where = " > ".join([str(file), *headings])
        raise BadInput(f"It is in {where}, for its own program to open.", reading)
    is_too_large = file.stat().st_size > vault.settings.values["index.max_file_bytes"]
    if parse_reference(reference).kind == "document" or is_too_large:
        return file, place.line
    indexed = place.snapshot.text(place.document).decode().split("\n")[: place.line][-1]
    return file, _line_today(decode(file.read_bytes()), indexed, place.line)


def _line_today(text: str, indexed: str, line: int) -> int:
    """Return where the indexed line is now, since edits may have moved it."""
    same = [number for number, now in enumerate(text.split("\n"), 1) if now == indexed]
    return min(same, key=lambda number: abs(number - line), default=line)
