"""The routes under /api, which answer as claude-code-vault's do."""

from collections.abc import Iterable, Mapping
from typing import Any

from fieldvault.core.errors import NotFound
from fieldvault.serve.notes.contents import by_title
from fieldvault.serve.notes.links import edges, link_index, written_targets
from fieldvault.serve.notes.note import Note, all_notes, find_note, text_of
from fieldvault.serve.notes.records import Files, note_record, record
from fieldvault.serve.notes.search import Search, by_keyword
from fieldvault.serve.search.scope import STALE_WEIGHT, Scope
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault


def notes(vault: Vault, given: Mapping[str, str]) -> list[dict[str, Any]]:
    snapshot = vault.snapshot()
    return _records(snapshot, by_title(snapshot, given.get("tag")))


def note(vault: Vault, given: Mapping[str, str]) -> dict[str, Any]:
    snapshot = vault.snapshot()
    try:
        found = find_note(snapshot, given["id"])
    except NotFound:
        raise NotFound("Note not found") from None
    return note_record(snapshot, found) | {"content": text_of(snapshot, found)}


def search(vault: Vault, given: Mapping[str, str]) -> list[dict[str, Any]]:
    snapshot = vault.snapshot()
    every_note = max(snapshot.manifest["counts"]["documents"], 1)
    wanted = Search(given.get("q", ""), Scope(include_deprecated=False), every_note, STALE_WEIGHT)
    hits = by_keyword(snapshot, wanted).hits
    records = _records(snapshot, (hit.note for hit in hits))
    return [r | {"relevance": hit.score} for r, hit in zip(records, hits, strict=True)]


def graph(vault: Vault, _: Mapping[str, str]) -> dict[str, Any]:
    snapshot = vault.snapshot()
    notes = all_notes(snapshot)
    return {
        "nodes": _records(snapshot, notes),
        "edges": [{"source": start, "target": end} for start, end in edges(snapshot, notes)],
    }


def tags(vault: Vault, _: Mapping[str, str]) -> list[str]:
    return sorted({tag for note in all_notes(vault.snapshot()) for tag in note.tags})


def _records(snapshot: Snapshot, notes: Iterable[Note]) -> list[dict[str, Any]]:
    files, index = Files(snapshot), link_index(snapshot)
    return [record(n, written_targets(index.leaving(n)), files.last_modified(n)) for n in notes]
