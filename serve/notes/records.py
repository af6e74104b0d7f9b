"""The note record: what a snapshot knows of a note, and what only its file can say."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fieldvault.schemas.notes import KNOWN_FIELDS
from fieldvault.serve.notes.links import link_index, written_targets
from fieldvault.serve.notes.note import Note
from fieldvault.serve.snapshot import Snapshot, file_of


class Files:
    """Where the notes are on this machine. Make one for each request: sources can move."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._sources = snapshot.sources()
        self.roots = [source.path for source in self._sources]

    def path(self, note: Note) -> str | None:
        file = file_of(self._sources, note.path, note.sha256)
        return str(file) if file else None

    def last_modified(self, note: Note) -> str:
        """The file's time, or the build's if the file is gone."""
        if path := self.path(note):
            with suppress(OSError):
                return timestamp(datetime.fromtimestamp(os.path.getmtime(path), UTC))
        return timestamp(datetime.fromisoformat(self._snapshot.manifest["built_at"]))


def visible_files(root: str) -> Iterator[str]:
    """Yield the path from `root` of each file that is in no hidden folder."""
    for folder, children, names in os.walk(root):
        children[:] = [child for child in children if not child.startswith(".")]
        parts = Path(folder).relative_to(root).parts
        yield from ("/".join([*parts, name]) for name in names)


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def note_record(snapshot: Snapshot, note: Note) -> dict[str, Any]:
    links = written_targets(link_index(snapshot).leaving(note))
    return record(note, links, Files(snapshot).last_modified(note))


def record(note: Note, links: list[str], last_modified: str) -> dict[str, Any]:
    known = {key: value for key in KNOWN_FIELDS if (value := note.written(key)) is not None}
    return note.described() | {
        "path": note.path,
        "links": links,
        "size": note.characters,
        "wordCount": note.word_count,
        "frontmatter": known,
        "lastModified": last_modified,
        "revision": note.sha256,
    }
