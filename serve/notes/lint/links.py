"""Links that lead nowhere, and notes that no link touches."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from urllib.parse import unquote

from fieldvault.schemas.records import Link
from fieldvault.serve.notes.links import every_edge, is_note_link
from fieldvault.serve.notes.lint.finding import Finding
from fieldvault.serve.notes.note import Note, text_of
from fieldvault.serve.notes.records import visible_files
from fieldvault.serve.notes.resolver import Resolver
from fieldvault.serve.snapshot import Snapshot

# Foam says where `[[name]]` leads in a line `[name]: path.md`, and any Markdown viewer obeys it.
_DEFINITION = re.compile(r"^\[([^\]\n]+)\]: +([^\s#:]+\.md)\b", re.MULTILINE)


class Disk:
    """The files under the sources as they are now: attachments, code, and what is not indexed."""

    def __init__(self, roots: Sequence[str]) -> None:
        self._roots = roots

    def holds(self, link: Link, note: Note) -> bool:
        start = "" if link.target.startswith("/") else note.path.rpartition("/")[0]
        exists = os.path.exists if link.kind == "markdown" else os.path.isfile
        return any(
            exists(os.path.normpath(f"{root}/{start}/{link.target}")) for root in self._roots
        ) or bool(self._files.resolve(link.target, note.path, link.kind))

    @cached_property
    def _files(self) -> Resolver:
        return Resolver.of(path for root in self._roots for path in visible_files(root))


class LinkCheck:
    """The links that a snapshot cannot resolve, and the notes that its links touch."""

    def __init__(self, snapshot: Snapshot, notes: Sequence[Note]) -> None:
        self._linked: set[int | None] = set()
        unresolved: dict[int, list[Link]] = defaultdict(list)
        for edge in every_edge(snapshot, notes):
            if edge.target is None:
                unresolved[edge.source].append(edge.link)
            if edge.target != edge.source and is_note_link(edge):
                self._linked |= {edge.source, edge.target}
        self._unresolved = {
            note.row: _readings(unresolved[note.row], text_of(snapshot, note))
            for note in notes
            if note.row in unresolved
        }

    def dead(self, note: Note, disk: Disk) -> Iterator[Finding]:
        for link, defined in self._unresolved.get(note.row, ()):
            if any(disk.holds(reading, note) for reading in dict.fromkeys((link, defined))):
                continue
            if link.kind == "markdown":
                # It may be meant for a published site, whose addresses cannot be checked here.
                message = f"The link to `{link.target}` names no note or file."
                yield Finding("warning", "dead-link", message, link.line)
            else:
                message = f"[[{link.target}]] names no note or file."
                yield Finding("error", "dead-link", message, link.line)

    def orphans(self, notes: Sequence[Note]) -> Iterator[tuple[Note, Finding]]:
        for note in notes:
            if note.row not in self._linked and note.type != "overview":
                yield note, Finding("info", "orphan-note", "No link leads to or from this note.")


def _readings(links: list[Link], text: str) -> list[tuple[Link, Link]]:
    """Return each link as it is written, and as the note's own definitions spell it."""
    defined = dict(_DEFINITION.findall(text))
    return [
        (link, link._replace(target=unquote(defined.get(link.target, link.target))))
        for link in links
    ]
