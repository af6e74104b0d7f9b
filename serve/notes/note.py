"""A document seen as a note: its id, its fields, its text and its passages."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

from fieldvault.core.errors import BadInput, NotFound
from fieldvault.serve.snapshot import Snapshot

_TWIN_MARK = "~"
_TWIN_DIGITS = 8
_BATCH = 100
_LONGEST_PATH = 4096

_SELECT = """
SELECT row, path, sha256, title, status, note_type, summary, body_start, word_count, characters,
    front_matter_error, tags, aliases, front_matter,
    EXISTS (SELECT 1 FROM documents twin WHERE twin.path = d.path AND twin.sha256 != d.sha256)
FROM documents d
"""


class Note(NamedTuple):
    id: str
    row: int
    path: str
    sha256: str
    title: str
    status: str
    type: str | None
    summary: str | None
    body_start: int
    word_count: int
    characters: int
    front_matter_error: str | None
    tags: list[str]
    aliases: list[str]
    front_matter: dict[str, Any]

    def written(self, name: str) -> Any:
        """A front matter value of any shape. The key's case does not matter."""
        if name in self.front_matter:
            return self.front_matter[name]
        wanted = name.lower()
        return next((v for key, v in self.front_matter.items() if key.lower() == wanted), None)

    def field(self, name: str) -> str | None:
        """A front matter value, if it is text and not empty."""
        value = self.written(name)
        return value if value and isinstance(value, str) else None

    def listed(self, name: str) -> list[str]:
        """A front matter list. People also write one as `a, b`."""
        value = self.written(name) or []
        items = value.split(",") if isinstance(value, str) else value
        return [item.strip() for item in items if isinstance(item, str) and item.strip()]

    def described(self) -> dict[str, Any]:
        """The keys that most results begin with."""
        return {
            "id": self.id,
            "title": self.title,
            "tags": self.tags,
            "status": self.status,
            "type": self.type,
            "summary": self.summary,
            "lastVerified": self.field("lastVerified"),
        }


class Heading(NamedTuple):
    level: int
    name: str
    line: int
    start: int  # after the heading
    end: int  # at the next heading of the same or a higher level


def select_notes(snapshot: Snapshot, where: str = "true", values: Sequence[Any] = ()) -> list[Note]:
    """The notes that meet an SQL condition on `documents d`, in order of id."""
    notes = []
    for row in snapshot.db.execute(f"{_SELECT} WHERE {where}", values):
        *plain, tags, aliases, front_matter, has_twin = row
        _, path, sha256 = plain[:3]
        # Two sources may hold one path. The digest keeps an id from ever naming the other note.
        mark = f"{_TWIN_MARK}{sha256[:_TWIN_DIGITS]}" if has_twin else ""
        parsed = json.loads(f"[{tags},{aliases},{front_matter}]")
        notes.append(Note._make([path.removesuffix(".md") + mark, *plain, *parsed]))
    return sorted(notes, key=lambda note: note.id)


def all_notes(snapshot: Snapshot) -> list[Note]:
    """Read every note. A cache would take tens of megabytes for each snapshot that is open."""
    return select_notes(snapshot)


def notes_in_rows(snapshot: Snapshot, rows: Iterable[int]) -> dict[int, Note]:
    found = select_notes(
        snapshot, "row IN (SELECT value FROM json_each(?))", [json.dumps(list(set(rows)))]
    )
    return {note.row: note for note in found}


def each_note(snapshot: Snapshot, rows: Sequence[int]) -> Iterator[Note]:
    """Yield the notes in these rows, in that order, reading only as far as the caller goes."""
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        yield from map(notes_in_rows(snapshot, batch).__getitem__, batch)


def note_at(snapshot: Snapshot, path: str) -> Note | None:
    return next(iter(select_notes(snapshot, "path = ?", [path])), None)


def find_note(snapshot: Snapshot, note_id: str) -> Note:
    """Return the note with this id, in the same case but in either Unicode form."""
    for spelling in dict.fromkeys([note_id, normalize("NFC", note_id), normalize("NFD", note_id)]):
        stems = (spelling, spelling.rpartition(_TWIN_MARK)[0])
        paths = [path for stem in stems for path in (f"{stem}.md", stem)]
        found = select_notes(snapshot, "path IN (?, ?, ?, ?)", paths)
        if named := [note for note in found if note.id == spelling]:
            return named[0]
        if len(twins := [note.id for note in found if note.path == paths[0]]) > 1:
            raise BadInput(
                f"Several sources hold {note_id}.md.", hint=f"Name one of: {', '.join(twins)}."
            )
    raise NotFound(f"Note not found: {note_id[:_LONGEST_PATH]}")


def text_of(snapshot: Snapshot, note: Note, start: int = 0, end: int | None = None) -> str:
    return snapshot.text(note.row)[start:end].decode()


def headings_of(snapshot: Snapshot, note: Note) -> list[Heading]:
    rows = snapshot.db.execute(
        "SELECT level, name, line, start, end FROM sections"
        " WHERE document = ? AND level > 0 ORDER BY section",
        (note.row,),
    )
    headings: list[Heading] = []
    open_above: list[int] = []
    for heading in map(Heading._make, rows):
        open_above = [index for index in open_above if headings[index].level < heading.level]
        for index in open_above:
            headings[index] = headings[index]._replace(end=heading.end)
        open_above.append(len(headings))
        headings.append(heading)
    return headings


class Passage(NamedTuple):
    position: int
    line: int
    start: int
    end: int
    headings: list[str]
    text: str

    @property
    def heading(self) -> str:
        return " > ".join(self.headings)


def passage_in_row(snapshot: Snapshot, note: Note, row: int) -> Passage:
    position, line, start, end, headings = snapshot.db.execute(
        "SELECT c.position, c.line, c.start, c.end, s.headings FROM chunks c"
        " LEFT JOIN sections s USING (document, section) WHERE c.row = ?",
        (row,),
    ).get
    text = text_of(snapshot, note, start, end).strip()
    return Passage(position, line, start, end, json.loads(headings or "[]") or [note.title], text)


def opening(snapshot: Snapshot, note: Note) -> Passage | None:
    """The first passage that has any text."""
    row = snapshot.db.execute(
        "SELECT row FROM chunks WHERE document = ? AND end > start ORDER BY position LIMIT 1",
        (note.row,),
    ).get
    return None if row is None else passage_in_row(snapshot, note, row)
