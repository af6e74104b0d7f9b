"""Reading part of a note: by a hit's path, under one heading, or within a budget."""

from typing import Any

from fieldvault.core.errors import BadInput, NotFound
from fieldvault.serve.notes.note import Note, find_note, headings_of, select_notes, text_of
from fieldvault.serve.snapshot import Snapshot

_HEADINGS_NAMED = 40


def note_named(snapshot: Snapshot, name: str) -> Note:
    """Return the note with this id, or else with this path, which may end in `:LINE`."""
    try:
        return find_note(snapshot, name)
    except NotFound:
        path, _, line = name.rpartition(":")
        spellings = [name.removeprefix("./"), path if line.isdecimal() else name]
        found = select_notes(snapshot, "path IN (?, ?)", spellings)
        if not found:
            raise
    if found[1:]:
        ids = ", ".join(note.id for note in found)
        raise BadInput(f"Several sources hold {name}.", f"Name one of: {ids}.")
    return found[0]


def excerpt(
    snapshot: Snapshot, note: Note, section: str | None, offset: int, max_chars: int | None
) -> dict[str, Any]:
    """Return `content` and, if the budget cut it, where to go on and which sections there are."""
    text = _section(snapshot, note, section) if section else text_of(snapshot, note)
    end = offset + (max_chars or len(text))
    if end >= len(text):
        return {"content": text[offset:]}
    more = {"truncated": True, "nextOffset": end, "sections": _names(snapshot, note)}
    return {"content": text[offset:end], **more}


def _section(snapshot: Snapshot, note: Note, name: str) -> str:
    """Return all that is under the headings of this name, subsections included."""
    wanted = name.lstrip("# ").strip().casefold()
    rows = snapshot.db.execute(
        "SELECT level, name, line FROM sections WHERE document = ? ORDER BY section", (note.row,)
    )
    sections: list[Any] = [*rows]
    lines = text_of(snapshot, note).split("\n")
    ends = [line for _, _, line in sections[1:]] + [len(lines) + 1]
    taken: list[str] = []
    depth = None  # of the named heading that we are under
    for (level, heading, line), end in zip(sections, ends, strict=True):
        if not depth or level <= depth:  # what precedes every heading has level 0, and no others
            depth = level if heading.casefold() == wanted else None
        if depth is not None:
            taken += lines[line - 1 : end - 1]
    if not taken:
        known = f"It has: {'; '.join(_names(snapshot, note)) or 'none'}."
        raise NotFound(f"{note.id} has no section `{name[:200]}`.", known)
    return "\n".join(taken)


def _names(snapshot: Snapshot, note: Note) -> list[str]:
    return [heading.name for heading in headings_of(snapshot, note)][:_HEADINGS_NAMED]
