"""The snapshots as the page lists them, and what changed between two: in all, and in one note."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any

from fieldvault.core.errors import NotFound, VaultError
from fieldvault.schemas.store import REJECTED, Pointer, Store
from fieldvault.serve.failures import for_store
from fieldvault.serve.notes.note import Note, all_notes, find_note, text_of
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.compare import (
    Change,
    describe_all,
    difference,
    find_snapshot,
    note_changes,
)
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.web.lines import compared

Entry = dict[str, Any]


def listing(vault: Vault, _: Mapping[str, str]) -> list[Entry]:
    """List every build, the latest first, each with the `baseline` that it is compared with."""
    entries = describe_all(vault.store)
    # A rejected build leaves its number to the next.
    entries.sort(key=lambda entry: (-_number(entry), entry["rejected"]))
    pointer = vault.store.read_pointer()
    for entry in entries:
        others = _served_before(entry, entries, pointer)
        entry["baseline"] = next(
            (other["name"] for other in others if other["content"] != entry["content"]), None
        )
        for check in entry["gate"]:
            check["hint"] = for_store(vault.settings, check["hint"])
    return entries


def _number(entry: Entry) -> int:
    return int(entry["name"].removeprefix(REJECTED).partition("-")[0])


def _served_before(entry: Entry, entries: list[Entry], pointer: Pointer) -> list[Entry]:
    """Return the snapshots that may have been served before this one, the likeliest first."""
    passed = {other["name"]: other for other in entries if not other["rejected"]}
    served = [name for name in (*pointer.earlier, pointer.snapshot) if name in passed]
    if entry["name"] in served:
        served = served[: served.index(entry["name"])]
    elif not entry["rejected"]:
        served = []
    later = [other for other in passed.values() if _number(other) > _number(entry)]
    older = [other for other in passed.values() if _number(other) < _number(entry)]
    return [*(later if entry["held"] else ()), *map(passed.__getitem__, served[::-1]), *older]


def changes(vault: Vault, given: Mapping[str, str]) -> dict[str, Any]:
    with (
        _opened(vault.store, given.get("from")) as old,
        _opened(vault.store, given.get("to")) as new,
    ):
        commands = difference(old, new)["commands"]
        ids = {(note.path, note.sha256): note.id for note in all_notes(new)}
        for command in (command for group in commands.values() for command in group):
            command["note"] = ids.get((command["path"], command["sha256"]))
        return {
            "notes": list(map(_described, note_changes(old, new))),
            "commands": commands,
            "counts": [old.manifest["counts"], new.manifest["counts"]],
        }


def comparison(vault: Vault, given: Mapping[str, str]) -> dict[str, Any]:
    """Compare a note line by line. `note` is its id in `to`; a removed one is named by `was`.

    With no `from`, it is compared with the latest snapshot in which it differs.
    """
    with _opened(vault.store, given.get("to")) as new:
        note = find_note(new, given["note"]) if "note" in given else None
        start = given.get("from") or (note and last_differing(vault.store, new, note))
        if not start:
            raise NotFound("No earlier snapshot that is retained holds this note differently.")
        with _opened(vault.store, start) as old:
            was = None if note else find_note(old, given.get("was", ""))
            wanted = (
                change
                for change in note_changes(old, new)
                if (change.after == note if note else change.before == was)
            )
            change = next(wanted, None)
            if not change:
                raise NotFound(f"The note is the same in {old.folder.name} and {new.folder.name}.")
            texts = (
                text_of(snapshot, held) if held else ""
                for snapshot, held in ((old, change.before), (new, change.after))
            )
            ends = {"from": old.folder.name, "to": new.folder.name}
            return _described(change) | ends | compared(*texts)


def last_differing(store: Store, new: Snapshot, note: Note) -> str | None:
    """Return the latest snapshot before `new` that does not hold the note as it is there."""
    names = store.snapshot_names()
    for name in reversed(names[: names.index(new.folder.name)] if new.folder.name in names else []):
        with suppress(VaultError), _opened(store, name) as old:
            held = "SELECT 1 FROM documents WHERE path = ? AND sha256 = ?"
            if not old.db.execute(held, (note.path, note.sha256)).get:
                return name
    return None


def _described(change: Change) -> dict[str, Any]:
    note = change.after or change.before
    assert note
    named = {"note" if change.after else "was": note.id}
    return {"verb": change.verb, "path": change.path, "title": note.title, "named": named}


@contextmanager
def _opened(store: Store, name: str | None) -> Iterator[Snapshot]:
    with closing(Snapshot(find_snapshot(store, name))) as snapshot:
        failed = (check["check"] for check in snapshot.manifest["gate"] if not check["passed"])
        if snapshot.folder.name.startswith(REJECTED) and "secrets" in failed:
            raise VaultError("This build failed the check for secrets, so its text is not shown.")
        yield snapshot
