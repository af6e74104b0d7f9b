"""What the page knows of a whole store: its notes, their links, their faults and its snapshots."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any

from fieldvault.serve.notes.links import edges
from fieldvault.serve.notes.lint import lint
from fieldvault.serve.notes.note import all_notes
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.compare import describe_all, difference, find_snapshot
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.tools.writeups.listings import tools

_TOOLS_SHOWN = 24


def library(vault: Vault, _: Mapping[str, str]) -> dict[str, Any]:
    """Links are pairs of positions in `notes`."""
    snapshot = vault.snapshot()
    notes = all_notes(snapshot)
    position = {note.id: index for index, note in enumerate(notes)}
    return {
        "snapshot": snapshot.folder.name,
        "counts": snapshot.manifest["counts"],
        "hasVectors": snapshot.manifest["model"] is not None,
        "notes": [
            {"id": note.id, "title": note.title, "tags": note.tags, "status": note.status}
            for note in notes
        ],
        "links": [(position[source], position[target]) for source, target in edges(snapshot)],
        "tools": tools(snapshot)[:_TOOLS_SHOWN],
    }


def findings(vault: Vault, _: Mapping[str, str]) -> list[dict[str, Any]]:
    return lint(vault.snapshot())


def snapshots(vault: Vault, _: Mapping[str, str]) -> list[dict[str, Any]]:
    return describe_all(vault.store)


def changes(vault: Vault, given: Mapping[str, str]) -> dict[str, Any]:
    old, new = (find_snapshot(vault.store, given.get(end)) for end in ("from", "to"))
    with closing(Snapshot(old)) as before, closing(Snapshot(new)) as after:
        return difference(before, after)
