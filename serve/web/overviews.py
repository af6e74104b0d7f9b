"""What the page knows of a whole store: its notes, their links and their faults."""

from collections.abc import Mapping
from typing import Any

from fieldvault.serve.notes.links import edges
from fieldvault.serve.notes.lint import lint
from fieldvault.serve.notes.note import all_notes
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.tools.writeups.listings import tools

_TOOLS_SHOWN = 24
_LISTED = ("id", "path", "title", "tags", "status")


def library(vault: Vault, _: Mapping[str, str]) -> dict[str, Any]:
    """Return the notes, counts and tools, and the links as pairs of positions in `notes`."""
    snapshot = vault.snapshot()
    notes = all_notes(snapshot)
    position = {note.id: index for index, note in enumerate(notes)}
    conversations = snapshot.db.execute("SELECT count(*) FROM conversations").get
    return {
        "snapshot": snapshot.folder.name,
        "counts": snapshot.manifest["counts"] | {"conversations": conversations},
        "hasVectors": snapshot.manifest["model"] is not None,
        "notes": [{key: getattr(note, key) for key in _LISTED} for note in notes],
        "links": [(position[start], position[end]) for start, end in edges(snapshot, notes)],
        "tools": tools(snapshot)[:_TOOLS_SHOWN],
    }


def findings(vault: Vault, _: Mapping[str, str]) -> list[dict[str, Any]]:
    return lint(vault.snapshot())
