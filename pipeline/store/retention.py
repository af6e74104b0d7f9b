"""Collection: what a store may forget, so that it stays bounded."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fieldvault.core.durable import TEMPORARY_SUFFIX, private_folder, write_json
from fieldvault.pipeline.store.promotion import retire_numbers
from fieldvault.schemas.store import DAMAGED, Store

_REJECTED_KEPT = 3
_SPARE_BATCHES = 16


def set_pinned(store: Store, name: str, pinned: bool) -> None:
    others = [other for other in store.pins() if other != name]
    write_json(store.state / "pins.json", [*others, name] if pinned else others)


def collect(store: Store, keep: int, just_made: str | None = None) -> list[str]:
    """Leave `keep` snapshots besides the pinned: the current one, and then the newest."""
    pointer = store.read_pointer()
    names = store.snapshot_names()
    pinned = store.pins()
    # The step back comes before newer builds that were never promoted.
    ranked = dict.fromkeys([pointer.snapshot, *pointer.earlier[-1:], *reversed(names)])
    unpinned = [name for name in ranked if name in names and name not in pinned]
    doomed = [name for name in unpinned[keep:] if name not in (pointer.snapshot, just_made)]
    deleted = []
    for name in doomed:
        with suppress(PermissionError):  # Windows, while a reader has it open: next time, then
            delete_snapshots(store, [name])
            deleted.append(name)
    return deleted


def delete_snapshots(store: Store, names: Iterable[str]) -> None:
    """Delete each at one stroke, by a rename. A reader that has it open keeps its view."""
    for name in names:
        if name == store.snapshot_names()[-1]:
            retire_numbers(store)
        litter = private_folder(store.candidates) / f"deleted-{name}"
        shutil.rmtree(litter, ignore_errors=True)
        (store.snapshots / name).rename(litter)
        shutil.rmtree(litter)
        shutil.rmtree(store.joined / name, ignore_errors=True)


def clear_candidates(store: Store, keep_rejected: int = 0, spared: str = "") -> None:
    """Delete what dead builds left, and the older rejected ones. The caller holds the lock.

    With no `keep_rejected`, damaged kept data and every joined copy go too, for any of them may
    hold text that was forgotten.
    """
    kept = [spared, *(store.rejected_names()[-keep_rejected:] if keep_rejected else [])]
    kept += [folder.name for folder in store.candidates.glob(f"{DAMAGED}*") if keep_rejected]
    for folder in _entries(store.candidates):
        if folder.name not in kept:
            shutil.rmtree(folder, ignore_errors=True)
    for folder in _entries(store.joined):
        if not (keep_rejected and folder.name in [*kept, *store.snapshot_names()]):
            shutil.rmtree(folder, ignore_errors=True)


def sweep(store: Store, keep_rejected: int = _REJECTED_KEPT, spared: str = "") -> None:
    """Clear the candidates, and delete half-written files."""
    clear_candidates(store, keep_rejected, spared)
    for folder in (store.root, store.state, store.kept, store.cache / "parsed"):
        for file in _entries(folder):
            if file.name.endswith(TEMPORARY_SUFFIX):
                file.unlink(missing_ok=True)


def trim_batches(store: Store, wanted: set[str], spare: int = _SPARE_BATCHES) -> None:
    """Keep the Parquet that a full build of today's sources could use, and a few recent others."""
    others = [file for file in _entries(store.cache / "parsed") if file.stem not in wanted]
    with suppress(FileNotFoundError):  # a worker's unfinished file came and went
        others.sort(key=lambda file: file.stat().st_mtime_ns, reverse=True)
        for file in others[spare:]:
            file.unlink()


def _entries(folder: Path) -> list[Path]:
    return [folder / name for name in os.listdir(folder)] if folder.is_dir() else []
