"""The links of a snapshot. A note's own take a few index look-ups; only `every_edge` reads all."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import apsw

from fieldvault.schemas.links import link_names, without_suffix
from fieldvault.schemas.records import Link
from fieldvault.serve.notes.note import Note, notes_in_rows
from fieldvault.serve.notes.resolver import Resolver
from fieldvault.serve.snapshot import Snapshot

_OTHER_EXTENSION = re.compile(r"\.(?!\d+$)\w{1,10}$|/$", re.IGNORECASE)


class Edge(NamedTuple):
    """One link, with the rows of the documents at its ends."""

    source: int
    target: int | None  # None if it names no note
    link: Link


class LinkIndex:
    def __init__(self, snapshot: Snapshot) -> None:
        db = self._db = snapshot.db
        self.resolver = Resolver(lambda name: _files_named(db, name))
        self._row_at = cache(
            lambda path: (
                db.execute(
                    "SELECT row FROM documents WHERE path = ? ORDER BY sha256 LIMIT 1", (path,)
                ).get
            )
        )

    def leaving(self, note: Note) -> list[Edge]:
        """Return a note's links in the order written, without those to its own headings."""
        return list(self.where("l.document = ?", note.row))

    def reaching(self, note: Note) -> list[Edge]:
        names = json.dumps(sorted(link_names(note.path, note.aliases)))
        candidates = self.where("l.name IN (SELECT value FROM json_each(?))", names)
        return [edge for edge in candidates if edge.target == note.row != edge.source]

    def where(self, condition: str, *values: int | str) -> Iterator[Edge]:
        """Yield the links that meet an SQL condition on `links l`."""
        for row, source, link in _links(self._db, condition, values):
            path = self.resolver.resolve(link.target, source, link.kind)
            yield Edge(row, self._row_at(path) if path else None, link)


def every_edge(snapshot: Snapshot, notes: Sequence[Note]) -> Iterator[Edge]:
    """Yield every link. `notes` are all notes: one pass costs less than a look-up for each name."""
    rows = {note.path: note.row for note in reversed(notes)}
    resolver = Resolver.of(rows, {note.path: note.aliases for note in notes})
    for row, source, link in _links(snapshot.db, "true", ()):
        path = resolver.resolve(link.target, source, link.kind)
        yield Edge(row, rows[path] if path else None, link)


def _links(
    db: apsw.Connection, condition: str, values: Sequence[int | str]
) -> Iterator[tuple[int, str, Link]]:
    """Yield each link that meets the condition, after the row and the path of its note."""
    rows = db.execute(
        "SELECT l.document, d.path, l.line, l.start, l.end, l.kind, l.target, l.heading"
        " FROM links l JOIN documents d ON d.row = l.document"
        f" WHERE l.target != '' AND {condition} ORDER BY l.document, l.start",
        values,
    )
    return ((row[0], row[1], Link._make(row[2:])) for row in rows)


def _files_named(db: apsw.Connection, name: str) -> list[tuple[str, list[str]]]:
    rows = db.execute(
        "SELECT path, aliases FROM document_names JOIN documents ON row = document WHERE name = ?",
        (name,),
    )
    return [(path, json.loads(aliases)) for path, aliases in rows]


def link_index(snapshot: Snapshot) -> LinkIndex:
    return snapshot.derived(LinkIndex)


def written_targets(edges: list[Edge]) -> list[str]:
    """Each target once, as written, dead ones too. A Markdown image or download is left out."""
    return list(dict.fromkeys(edge.link.target for edge in edges if is_note_link(edge)))


def is_note_link(edge: Edge) -> bool:
    is_download = edge.link.kind == "markdown" and names_attachment(edge.link.target)
    return edge.target is not None or not is_download


def names_attachment(target: str) -> bool:
    """Whether a target is a folder, or a file that is not Markdown. `release-1.2` is neither."""
    return without_suffix(target) == target and bool(_OTHER_EXTENSION.search(target))


def resolved_targets(snapshot: Snapshot, edges: list[Edge]) -> dict[str, str]:
    """The id behind each target that names a note."""
    live = [(edge.link.target, edge.target) for edge in edges if edge.target is not None]
    notes = notes_in_rows(snapshot, (row for _, row in live))
    return {target: notes[row].id for target, row in live}


def backlinks(snapshot: Snapshot, note: Note) -> list[str]:
    sources = (edge.source for edge in link_index(snapshot).reaching(note))
    return [source.id for source in notes_in_rows(snapshot, sources).values()]


def edges(snapshot: Snapshot, notes: Sequence[Note]) -> list[tuple[str, str]]:
    """Return each pair of ids with a link from the first to the second. `notes` are all notes."""
    ids = {note.row: note.id for note in notes}
    return sorted(
        {
            (ids[source], ids[target])
            for source, target, _ in every_edge(snapshot, notes)
            if target is not None and target != source
        }
    )
