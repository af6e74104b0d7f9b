"""The snapshots of a store, described and compared."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from fieldvault.core.errors import BadInput, NoSnapshot, NotFound, VaultError
from fieldvault.schemas.store import DATABASE, Store, parts_of, read_manifest
from fieldvault.serve.notes.note import Note, all_notes
from fieldvault.serve.snapshot import Snapshot

_SHORTEST_REVISION = 4


def find_snapshot(store: Store, wanted: str | None = None) -> Path:
    """Return the folder that a name, a number or the start of a revision means."""
    if wanted is None or wanted == "current":
        if (current := store.current()) is None:
            raise NoSnapshot(f"Nothing is served yet from {store.root}.", "Run `vault index DIR`.")
        return store.snapshots / current
    if wanted in store.rejected_names():
        return store.candidates / wanted
    names = store.snapshot_names()
    matches = [name for name in names if wanted in (name, name.partition("-")[0])]
    if not matches and len(wanted) >= _SHORTEST_REVISION:
        matches = [name for name in names if name.partition("-")[2].startswith(wanted[:12])]
    if not matches:
        raise NotFound(f"No snapshot is called {wanted}.", hint="See `vault snapshot list`.")
    if len({name.partition("-")[2] for name in matches}) > 1:
        raise BadInput(f"{wanted} could mean any of {', '.join(matches)}.")
    return store.snapshots / next(
        (name for name in matches if name == store.current()), matches[-1]
    )


def describe(store: Store, folder: Path) -> dict[str, Any]:
    """Return a snapshot's manifest, with its name and its standing in the store."""
    pointer, manifest = store.read_pointer(), read_manifest(folder)
    return {
        "name": folder.name,
        "current": folder.name == pointer.snapshot,
        "held": folder.name == pointer.snapshot and pointer.held,
        "pinned": folder.name in store.pins(),
        "rejected": folder.parent == store.candidates,
        "database": str(folder / DATABASE),
        **manifest,
        "bytes": sum(part["bytes"] for part in parts_of(manifest).values()),
    }


def describe_all(store: Store) -> list[dict[str, Any]]:
    """Describe every snapshot that can be read, newest first, and then the rejected ones."""
    store.read_pointer(), store.pins()  # if these are damaged, say so, and not that there are none
    folders = [store.snapshots / name for name in reversed(store.snapshot_names())]
    folders += [store.candidates / name for name in reversed(store.rejected_names())]
    entries = []
    for folder in folders:
        with suppress(VaultError):
            entries.append(describe(store, folder))
    return entries


def difference(old: Snapshot, new: Snapshot) -> dict[str, Any]:
    documents: dict[str, list[str]] = {"added": [], "changed": [], "removed": []}
    for change in note_changes(old, new):
        documents[change.verb].append(change.path)
    return {
        "from": old.folder.name,
        "to": new.folder.name,
        "documents": documents,
        "commands": _command_changes(_commands(old), _commands(new)),
        "history": {
            "before": old.manifest["counts"]["history"],
            "after": new.manifest["counts"]["history"],
        },
    }


class Change(NamedTuple):
    """A note as it was and as it is. One that was added or removed has only one of the two."""

    path: str
    before: Note | None
    after: Note | None

    @property
    def verb(self) -> str:
        return "changed" if self.before and self.after else "added" if self.after else "removed"


def note_changes(old: Snapshot, new: Snapshot) -> Iterator[Change]:
    """Yield the notes that differ, by path. Where sources share a path, the likest make a pair."""
    before, after = _by_path(old), _by_path(new)
    for path in sorted(before.keys() | after.keys()):
        gone = [note for key, note in before[path].items() if key not in after[path]]
        come = [note for key, note in after[path].items() if key not in before[path]]
        pairs = list(product(gone, come))
        if len(pairs) > 1:
            pairs.sort(key=lambda pair: -len(_words(old, pair[0]) & _words(new, pair[1])))
        for was, now in pairs:
            if was in gone and now in come:
                gone.remove(was)
                come.remove(now)
                yield Change(path, was, now)
        yield from (Change(path, note, None) for note in gone)
        yield from (Change(path, None, note) for note in come)


def _by_path(snapshot: Snapshot) -> dict[str, dict[str, Note]]:
    notes: dict[str, dict[str, Note]] = defaultdict(dict)
    for note in all_notes(snapshot):
        notes[note.path][note.sha256] = note
    return notes


def _words(snapshot: Snapshot, note: Note) -> set[bytes]:
    return set(snapshot.text(note.row).split())


def _commands(snapshot: Snapshot) -> dict[int, dict[str, Any]]:
    columns = ("id", "path", "sha256", "line", "section", "tool", "command")
    rows = snapshot.db.execute(
        "SELECT c.id, d.path, d.sha256, c.line, s.name, c.tool, c.text FROM commands c"
        " JOIN documents d ON d.row = c.document JOIN sections s USING (document, section)"
        " ORDER BY d.path, c.line, c.id"
    )
    return {row[0]: dict(zip(columns, row, strict=True)) for row in rows}


def _command_changes(
    before: dict[int, dict[str, Any]], after: dict[int, dict[str, Any]]
) -> dict[str, list[dict[str, Any]]]:
    """A command has changed if one of the same tool took its place in the same section."""
    gone = defaultdict(list)
    for key, command in before.items():
        if key not in after:
            gone[command["path"], command["section"], command["tool"]].append(command)
    added, changed = [], []
    for key, command in after.items():
        if key in before:
            continue
        replaced = gone[command["path"], command["section"], command["tool"]]
        # Where sources share a path, a command's id changes with the rest of its note.
        if same := [other for other in replaced if other["command"] == command["command"]]:
            replaced.remove(same[0])
        elif replaced:
            changed.append(command | {"was": replaced.pop(0)["command"]})
        else:
            added.append(command)
    removed = [command for commands in gone.values() for command in commands]
    return {"added": added, "changed": changed, "removed": removed}
