"""The pictures among the sources, which are the only files that the page is sent."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from urllib.parse import urlencode

from fieldvault.core.errors import NotFound
from fieldvault.serve.notes.note import Note
from fieldvault.serve.notes.records import visible_files
from fieldvault.serve.notes.resolver import Resolver
from fieldvault.serve.search.hybrid.federation import LOCAL, member
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault

_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".svg")


def is_picture(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


class Pictures:
    """The pictures on disk now. Make one for each request, since they come with no new snapshot."""

    def __init__(self, snapshot: Snapshot, vault: str) -> None:
        self._snapshot, self._vault = snapshot, vault
        self._roots = [source.path for source in snapshot.sources()]

    def address(self, target: str, note: Note) -> str | None:
        """Return where the page gets the picture that a note names. Its own source comes first."""
        if not is_picture(target):
            return None
        found = [
            (number, root, path)
            for number, (root, listed) in enumerate(zip(self._roots, self._listed, strict=True))
            if (path := listed.resolve(target, note.path, "markdown")) and _file(root, path)
        ]
        if len(found) > 1 and (own := self._snapshot.locate(note.path, note.sha256)):
            found.sort(key=lambda picture: not own.is_relative_to(picture[1]))
        if not found:
            return None
        number, _, path = found[0]
        return f"/ui/image?{urlencode({'vault': self._vault, 'source': number, 'path': path})}"

    @cached_property
    def _listed(self) -> list[Resolver]:
        return [Resolver.of(filter(is_picture, visible_files(root))) for root in self._roots]


def picture_file(vault: Vault, given: Mapping[str, str]) -> Path:
    sources = member(vault, given.get("vault", LOCAL)).store.sources()
    root = {str(number): s.path for number, s in enumerate(sources)}.get(given.get("source", ""))
    if root and (file := _file(root, given.get("path", ""))):
        return file
    raise NotFound("No such picture is among the sources.")


def _file(root: str, path: str) -> Path | None:
    """Return the picture at a path, unless it lies in a hidden folder or outside the root."""
    if "\0" in path or any(folder.startswith(".") for folder in Path(path).parent.parts):
        return None
    file = Path(os.path.realpath(Path(root, path)))
    is_inside = file.is_relative_to(os.path.realpath(root))
    return file if is_inside and is_picture(file.name) and os.path.isfile(file) else None
