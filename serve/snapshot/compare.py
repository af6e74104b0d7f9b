"""The snapshots of a store, described and compared."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from fieldvault.core.errors import BadInput, NoSnapshot, NotFound, VaultError
from fieldvault.schemas.store import DATABASE, Store, parts_of, read_manifest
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
    before, after = _documents(old), _documents(new)
    changed = sorted(path for path in before.keys() & after.keys() if before[path] != after[path])
    documents = {
        "added": sorted(after.keys() - before.keys()),
        "changed": changed,
        "removed": sorted(before.keys() - after.keys()),
    }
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


def _documents(snapshot: Snapshot) -> dict[str, set[str]]:
    hashes = defaultdict(set)
    for path, sha256 in snapshot.db.execute("SELECT path, sha256 FROM documents"):
        hashes[path].add(sha256)
    return hashes


def _commands(snapshot: Snapshot) -> dict[int, dict[str, Any]]:
    columns = ("id", "path", "line", "section", "tool", "command")
    rows = snapshot.db.execute(
        "SELECT c.id, d.path, c.line, s.name, c.tool, c.text FROM commands c"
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
        if replaced := gone[command["path"], command["section"], command["tool"]]:
            changed.append(command | {"was": replaced.pop(0)["command"]})
        else:
            added.append(command)
    removed = [command for commands in gone.values() for command in commands]
    return {"added": added, "changed": changed, "removed": removed}
