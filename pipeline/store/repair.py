"""Mending a store before it is changed, so that no damaged or missing file costs anything.

Kept data is restored from a snapshot, the pointer from the list of snapshots, and the rest of the
state from what else is known. `state/kept.json` notes how the last command left kept data: a file
that differs from that is checked.
"""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw

from fieldvault.core.durable import private_folder, write_json
from fieldvault.core.errors import CandidateRejected, Damaged
from fieldvault.core.terminal import notify
from fieldvault.pipeline.sources import kept, kept_documents
from fieldvault.pipeline.sources.inputs import last_seen
from fieldvault.pipeline.sources.roots import as_last_read, remember
from fieldvault.pipeline.store import promotion
from fieldvault.pipeline.store.lock import build_lock
from fieldvault.schemas.legacy import imported_databases, old_database
from fieldvault.schemas.parts import KEPT_PARTS, counted_tables
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import DAMAGED, NOTES, Store, read_json
from fieldvault.serve.snapshot import Snapshot

_entered: set[tuple[int, Path]] = set()  # by thread and store


@contextmanager
def changing(settings: Settings) -> Iterator[list[str]]:
    """Hold the store's lock, with the store mended. Yields what was mended, having said so."""
    store, entry = settings.store, (threading.get_ident(), settings.store.root)
    with build_lock(store):
        if entry in _entered:
            yield []
            return
        _entered.add(entry)
        try:
            repairs = [*_mend_state(settings), *_mend_pointer(store), *_mend_kept(settings)]
            for repair in repairs:
                notify(repair)
            try:
                yield repairs
            except CandidateRejected:
                _note_kept(store)
                raise
            except (Damaged, apsw.CorruptError):  # unseen until now, so the next command checks all
                write_json(_note_file(store), _noted(store) | {"stamps": {}})
                raise
            _note_kept(store)
        finally:
            _entered.remove(entry)


def needs_repair(store: Store) -> bool:
    """Whether anything is not as the last command left it. It takes no lock."""
    if any(_damaged_state(store)):
        return True
    noted = _noted(store)
    return (noted.get("root"), noted.get("stamps")) != (str(store.root), _stamps(store))


def lost_files(store: Store) -> Iterator[Path]:
    """Yield the files that are plainly in need of repair, without reading much of any."""
    yield from _damaged_state(store)
    for part in _noted(store).get("stamps", ()):
        if not _is_sound(file := kept.kept_file(store, part), thoroughly=False):
            yield file


def _damaged_state(store: Store) -> Iterator[Path]:
    """Yield each file of state that cannot be read. That of file times is judged by its reader."""
    for folder in (store.state, store.kept):
        for file in folder.glob("*.json"):
            try:
                if file.name != "files.json":
                    store.read_state(file)
            except Damaged:
                yield file


def _mend_state(settings: Settings) -> Iterator[str]:
    store = settings.store
    for file in [*_damaged_state(store)]:
        yield mend(settings, file)
    if not (store.state / "sources.json").exists() and last_seen(store):
        yield mend(settings, store.state / "sources.json")


def mend(settings: Settings, file: Path) -> str:
    """Make a damaged file of state again, erring on the side that loses nothing, and say how."""
    store = settings.store
    roots = last_seen(store)
    file.unlink(missing_ok=True)
    done = "It is made again."
    if file.name == "sources.json":
        remember(store, [as_last_read(root, files) for root, files in roots.items()])
        done = f"The sources are those of the last build: {', '.join(roots) or 'none'}."
    elif file.name == "pins.json":
        write_json(file, store.snapshot_names())
        done = "Every retained snapshot is now pinned; see `vault snapshot list`."
    elif file.name == "federation.json":
        copies = sorted(folder.name for folder in store.root.glob("federation/*"))
        write_json(file, {name: f"federation/{name}" for name in copies})
        done = "Add the other stores again with `vault federation add`."
    elif file.name == "conversations.json":
        done = "No transcript is followed until you run `vault conversations index` again."
    elif file == imported_databases(store) and (database := old_database(settings)):
        write_json(file, [str(database)])  # a second import would bring cleared history back
    return f"{file} was missing or damaged. {done}"


def _mend_pointer(store: Store) -> Iterator[str]:
    try:
        pointer = store.read_pointer()
        if promotion.current_snapshot(store) or (store.pointer.exists() and not pointer.snapshot):
            return
        fault = f"Snapshot {pointer.snapshot}" if pointer.snapshot else str(store.pointer)
    except Damaged:
        store.pointer.unlink()
        fault = str(store.pointer)
    if newest := next(promotion.sound_snapshots(store), None):
        promotion.promote(store, newest.name, held=newest.manifest.get("imported", False))
        yield f"{fault} was missing or damaged. Snapshot {newest.name} is served."


def _note_file(store: Store) -> Path:
    return store.state / "kept.json"


def _noted(store: Store) -> dict[str, Any]:
    return dict(read_json(_note_file(store), {}))


def _stamps(store: Store) -> dict[str, str]:
    stamps = {}
    for part in (NOTES, *KEPT_PARTS):
        with suppress(FileNotFoundError):
            status = kept.kept_file(store, part).stat()
            stamps[part] = f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
    return stamps


def _note_kept(store: Store) -> None:
    before, stamps = _noted(store), _stamps(store)
    if (before.get("root"), before.get("stamps")) != (str(store.root), stamps):
        documents = kept_documents.kept_entries(store)
        note = {"root": str(store.root), "stamps": stamps, "documents": documents}
        write_json(_note_file(store), note)


def _mend_kept(settings: Settings) -> Iterator[str]:
    store = settings.store
    noted = _noted(store)
    _follow(store, Store(Path(noted.get("root", store.root))))
    stamps = _stamps(store)
    for part in (NOTES, *KEPT_PARTS):
        file = kept.kept_file(store, part)
        unfinished = store.state / f"restoring-{part}"
        is_as_left = part in stamps and stamps[part] == noted.get("stamps", {}).get(part)
        if not unfinished.exists() and (is_as_left or _is_sound(file)):
            continue
        damaged = _set_aside(store, file)
        unfinished.touch(mode=0o600)  # or half of it, after a kill, would pass for the whole
        origin = _restore(settings, part, noted.get("documents"))
        unfinished.unlink()
        if origin or damaged or part in noted.get("stamps", ()):
            fate = f"It is restored from snapshot {origin}." if origin else "No snapshot holds it."
            aside = f" The damaged file is now in {damaged}." if damaged else ""
            yield f"The kept data in {file} was missing, empty or damaged. {fate}{aside}"


def _follow(store: Store, earlier: Store) -> None:
    """Bring along kept data that lies outside a store which has been moved or copied."""
    if earlier != store and earlier.kept_outside.is_dir() and not store.kept_outside.is_dir():
        if earlier.pointer.exists():
            partial = store.kept_outside.with_suffix(".partial")
            shutil.copytree(earlier.kept_outside, partial, dirs_exist_ok=True)
            partial.rename(store.kept_outside)
        else:
            earlier.kept_outside.rename(store.kept_outside)


def _is_sound(file: Path, *, thoroughly: bool = True) -> bool:
    try:
        with closing(apsw.Connection(str(file), flags=apsw.SQLITE_OPEN_READWRITE)) as db:
            db.set_busy_timeout(60_000)
            is_whole = not thoroughly or db.pragma("integrity_check", 1) == "ok"
            return bool(is_whole and db.pragma("user_version"))
    except (apsw.CorruptError, apsw.NotADBError, apsw.SQLError):
        return False
    except apsw.CantOpenError:
        if file.exists():
            raise  # for want of permission, which is no damage
        return False


def _set_aside(store: Store, file: Path) -> Path | None:
    """Move a damaged file to where forgetting, and `snapshot gc`, will delete it."""
    folder = None
    for piece in file.parent.glob(f"{file.name}*"):  # with its journal
        if piece.stat().st_size:
            folder = folder or store.candidates / f"{DAMAGED}{os.urandom(4).hex()}"
            shutil.move(piece, private_folder(folder))
        piece.unlink(missing_ok=True)
    return folder


def _restore(settings: Settings, part: str, documents: list[Any] | None) -> str | None:
    """Restore a part's kept data, and return the name of the snapshot that had some."""
    store = settings.store
    # After a rollback the newest has more. An import counts only where it is all that there is.
    own = (one for one in promotion.sound_snapshots(store) if not one.manifest.get("imported"))
    origin = next(own, None) or (None if store.sources() else promotion.current_snapshot(store))
    if not origin or not any(map(origin.manifest["counts"].get, counted_tables(part))):
        return None
    with closing(Snapshot(store.snapshots / origin.name)) as snapshot:
        if part != NOTES:
            kept.source_of(part).restore(settings, snapshot)
        elif not kept_documents.restore(store, snapshot, documents, last_seen(store)):
            return None
    return origin.name
