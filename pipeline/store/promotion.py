"""Making a snapshot the one that readers see: sync it, rename it, replace one small pointer."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from fieldvault.core.durable import private_folder, sync, write_json
from fieldvault.core.errors import NewerFormat, NotFound, VaultError
from fieldvault.schemas.store import (
    MANIFEST,
    Pointer,
    Store,
    part_file,
    parts_of,
    read_json,
    read_manifest,
)
from fieldvault.serve.snapshot import is_intact

_COUNTER = "builds.json"


class Current(NamedTuple):
    name: str
    manifest: dict[str, Any]


def current_snapshot(store: Store, *, thoroughly: bool = False) -> Current | None:
    """Return the snapshot being served, or None if it is missing or damaged and needs a build."""
    name = store.current()
    return _if_whole(store, name, thoroughly) if name else None


def sound_snapshots(store: Store) -> Iterator[Current]:
    """Yield the retained snapshots that look whole, newest first."""
    return filter(None, (_if_whole(store, name) for name in reversed(store.snapshot_names())))


def _if_whole(store: Store, name: str, thoroughly: bool = False) -> Current | None:
    try:
        manifest = read_manifest(store.snapshots / name)
    except NewerFormat:
        raise
    except VaultError:
        return None
    folder = store.snapshots / name
    is_whole = all(_looks_whole(folder, *part, thoroughly) for part in parts_of(manifest).items())
    return Current(name, manifest) if is_whole else None


def _looks_whole(folder: Path, part: str, stated: dict[str, Any], thoroughly: bool) -> bool:
    """Check a part's size, and its checksum if asked or if it is newer than its manifest."""
    file = part_file(folder, part)
    if not file.is_file() or (status := file.stat()).st_size != stated["bytes"]:
        return False
    is_untouched = status.st_mtime_ns < (folder / MANIFEST).stat().st_mtime_ns
    return (is_untouched and not thoroughly) or is_intact(file, stated)


def next_name(store: Store, revision: str) -> str:
    """Name a new snapshot. Numbers only grow, so a name never comes to mean another."""
    return f"{_last_number(store) + 1}-{revision[:12]}"


def retire_numbers(store: Store) -> None:
    """Note the newest number before its snapshot is deleted, so that it is not used again."""
    write_json(store.state / _COUNTER, _last_number(store))


def _last_number(store: Store) -> int:
    taken = [int(name.partition("-")[0]) for name in store.snapshot_names()]
    return int(max([read_json(store.state / _COUNTER, 0), *taken]))


def admit(store: Store, candidate: Path, name: str) -> None:
    """Move a finished candidate among the snapshots. Nobody is served from it yet."""
    if not store.pointer.exists():  # so that a missing one always means that it was lost
        _point(store, Pointer(None, [], held=False))
    for file in candidate.iterdir():
        sync(file)
    sync(candidate)
    candidate.rename(private_folder(store.snapshots) / name)
    sync(store.snapshots)


def overrule(store: Store, rejected: Path) -> str:
    """Admit a rejected candidate, with the record of its sources, and return its new name."""
    name = next_name(store, read_manifest(rejected)["revision"])
    for file in Store(rejected).state.glob("*.json"):
        file.replace(store.state / file.name)
    shutil.rmtree(Store(rejected).state, ignore_errors=True)
    admit(store, rejected, name)
    return name


def promote(store: Store, name: str, *, held: bool = False) -> None:
    before = store.read_pointer()
    earlier = [*before.earlier]
    # Adding vectors to the same content is no step that anyone would want to roll back to.
    if before.snapshot and _content(store, before.snapshot) != _content(store, name):
        earlier.append(before.snapshot)
    _point(store, Pointer(name, earlier, held))


def newest(store: Store, *, rejected_too: bool = False) -> str | None:
    """Return the name of the last snapshot to be built, or of a rejected candidate built since."""
    rejected = store.rejected_names()[-1:] if rejected_too else []
    since = [name for name in rejected if int(name.split("-")[1]) > _last_number(store)]
    return next(reversed([*store.snapshot_names(), *since]), None)


def previous(store: Store) -> str:
    """Return the snapshot that was served before the current one."""
    if earlier := _retained(store, store.read_pointer().earlier):
        return earlier[-1]
    raise NotFound("No earlier snapshot is retained.", hint="See `vault snapshot list`.")


def roll_back(store: Store, name: str) -> None:
    earlier = store.read_pointer().earlier
    kept = earlier[: earlier.index(name)] if name in earlier else earlier
    _point(store, Pointer(name, kept, held=True))


def _point(store: Store, pointer: Pointer) -> None:
    earlier = [name for name in _retained(store, pointer.earlier) if name != pointer.snapshot]
    write_json(store.pointer, pointer._replace(earlier=earlier)._asdict())


def _retained(store: Store, names: list[str]) -> list[str]:
    return [name for name in names if (store.snapshots / name).is_dir()]


def _content(store: Store, name: str) -> str | None:
    with suppress(VaultError):  # a damaged snapshot must not block its replacement
        return str(read_manifest(store.snapshots / name)["content"])
    return None
