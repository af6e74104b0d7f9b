"""Notes that a text mentions without linking to them."""

import re
from collections.abc import Iterator
from typing import Any

import apsw

from fieldvault.author.edit.markup import Markup
from fieldvault.core.errors import VaultError
from fieldvault.serve.notes.glossary import word_starts
from fieldvault.serve.notes.links import link_index
from fieldvault.serve.notes.note import notes_in_rows, select_notes
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault

MAX_SUGGESTIONS = 50
_SHORTEST_PHRASE = 2
_ADDRESS = re.compile(r"://\S+")


def suggested_links(vault: Vault, path: str, note: Markup) -> list[dict[str, Any]]:
    try:
        return _suggestions(vault.snapshot(), path, note)
    except (VaultError, apsw.Error):  # the edit is saved by now, so its reply must not fail
        return []


def _suggestions(snapshot: Snapshot, path: str, note: Markup) -> list[dict[str, Any]]:
    resolver = link_index(snapshot).resolver
    linked = {path, *(resolver.resolve(link.target, path, link.kind) for link in note.links)}
    prose = _prose(note).casefold()
    found: dict[tuple[int, str], dict[str, Any]] = {}
    for row, other, phrase, kind in _phrases(snapshot):
        key = phrase.casefold()
        if len(key) < _SHORTEST_PHRASE or other in linked:
            continue
        if starts := list(word_starts(key, prose)):
            line = prose.count("\n", 0, starts[0])
            mention = {"matchedText": phrase, "matchedOn": kind, "count": len(starts)}
            found.setdefault((row, key), mention | {"firstLine": line})
    notes = notes_in_rows(snapshot, (row for row, _ in found))
    suggestions: list[dict[str, Any]] = [
        {"target": notes[row].id} | mention for (row, _), mention in found.items()
    ]
    return sorted(suggestions, key=lambda one: (-one["count"], one["target"]))[:MAX_SUGGESTIONS]


def _phrases(snapshot: Snapshot) -> Iterator[Any]:
    yield from snapshot.db.execute("SELECT row, path, title, 'title' FROM documents")
    for glossary in select_notes(snapshot, "note_type = 'glossary'"):
        yield from ((glossary.row, glossary.path, t, "term") for t in glossary.listed("terms"))


def _prose(note: Markup) -> str:
    """The body with code and links blanked, and every line where it was."""
    outline = note.outline
    in_bytes = [code[:2] for code in outline.code_blocks] + [
        code[:2] for code in outline.code_spans
    ]
    in_bytes += [link[:2] for link in outline.destinations]
    spans = [(note.offset(start), note.offset(end)) for start, end in in_bytes]
    spans += [(link.start, link.end) for link in note.links]
    pieces: list[str] = []
    done = note.body_span[0]
    for start, end in sorted(spans):
        if end > done:
            breaks = note.text.count("\n", max(start, done), end)
            pieces += note.text[done:start], "\0" + "\n" * breaks
            done = end
    return _ADDRESS.sub("\0", "".join([*pieces, note.text[done:]]))
