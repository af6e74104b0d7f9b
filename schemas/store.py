"""The store's layout. See docs/snapshots.md for what each part may be trusted with."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from fieldvault.core.errors import Damaged, NewerFormat, VaultError
from fieldvault.schemas.formats import IGNORED, format_of
from fieldvault.schemas.records import Mode

FORMAT = 2
NOTES = "documents"  # the part that every snapshot has
DATABASE = "vault.db"  # its file
MANIFEST = "manifest.json"
REJECTED = "rejected-"  # starts the name of a candidate that failed the gate
DAMAGED = "damaged-"  # and of a folder beside them, with kept data that had to be replaced
NOTES_STORE = ".vault-cache"  # inside a notes folder, and never committed with it
_MANIFEST_KEYS = {
    *("revision", "content", "recipe", "history", "model", "built_at"),
    *("counts", "problems", "database_sha256", "database_bytes", "gate"),
}


class Source(NamedTuple):
    """A folder of notes."""

    path: str  # absolute, links resolved
    mode: Mode = "unified"
    redact: bool = True
    origin: str = "given"  # or `settings`, or the variable that named it
    include: tuple[str, ...] = ()  # what it asks for, of `formats.ON_REQUEST`

    def reads(self, name: str) -> bool:
        """Whether a file of that name is in a format that is read here."""
        return bool((found := format_of(name)) and (found.default or found.name in self.include))


class Pointer(NamedTuple):
    snapshot: str | None
    earlier: list[str]  # where rollbacks lead, the nearest last
    held: bool  # by a rollback or an import, against automatic builds


class Store(NamedTuple):
    root: Path

    @property
    def pointer(self) -> Path:
        return self.root / "current.json"

    @property
    def snapshots(self) -> Path:
        """One folder for each build that passed the gate, named `<number>-<revision's start>`."""
        return self.root / "snapshots"

    @property
    def candidates(self) -> Path:
        """The build under way, and the last few that were rejected."""
        return self.root / "candidates"

    @property
    def cache(self) -> Path:
        """Intermediates, named by what decides their content. Always safe to delete."""
        return self.root / "cache"

    @property
    def joined(self) -> Path:
        """Snapshots of several files as one file each, for programs that want one path."""
        return self.cache / "joined"

    @property
    def state(self) -> Path:
        """What belongs to this machine: absolute paths, modification times, pins."""
        return self.root / "state"

    @property
    def kept(self) -> Path:
        """What cannot be derived again. A store that git ignores keeps it in the data folder."""
        return self.kept_outside if self.kept_outside.is_dir() else self.root / "kept"

    @property
    def kept_outside(self) -> Path:
        from fieldvault.core.ids import digest

        return data_folder() / "kept" / digest(self.root)[:16]

    def current(self) -> str | None:
        """The name of the snapshot being served."""
        return self.read_pointer().snapshot

    def read_pointer(self) -> Pointer:
        stated = read_json(self.pointer, {"snapshot": None})
        name, earlier = stated.get("snapshot", 0), stated.get("earlier", [])
        if not (isinstance(name, str | None) and _are_names(earlier)):
            raise Damaged(self.pointer, "it names no snapshot")
        return Pointer(name, earlier, stated.get("held", False))

    def snapshot_names(self) -> list[str]:
        """Return the retained snapshots, oldest first."""
        names = os.listdir(self.snapshots) if self.snapshots.is_dir() else []
        numbered = [name for name in names if name.partition("-")[0].isdecimal()]
        return sorted(numbered, key=lambda name: int(name.partition("-")[0]))

    def rejected_names(self) -> list[str]:
        """Return the rejected candidates, oldest first."""
        folders = self.candidates.glob(f"{REJECTED}*")
        return [folder.name for folder in sorted(folders, key=os.path.getmtime)]

    def pins(self) -> list[str]:
        pinned = self.read_state(self.state / "pins.json") or []
        return [name for name in pinned if (self.snapshots / name).is_dir()]

    def sources(self) -> list[Source]:
        """The folders that the last build was told to read."""
        # Format 1 knew no `include`, and read what git ignores. Its sources go on doing so.
        return [
            Source(**entry)._replace(include=(*entry.get("include", [IGNORED]),))
            for entry in self.read_state(self.state / "sources.json") or []
        ]

    def read_state(self, file: Path) -> Any:
        """Return a JSON file's value, or None if it is missing. Raises Damaged."""
        value = read_json(file, None)
        if value is not None and not _SHAPES.get(file.name, lambda _: True)(value):
            raise Damaged(file, "it holds something else")
        return value


def _is_object(value: Any) -> bool:
    return isinstance(value, dict)


def _are_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


def _are_sources(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(entry, dict)
        and {"path"} <= entry.keys() <= {*Source._fields}
        and _are_names(entry.get("include", []))
        for entry in value
    )


_SHAPES: dict[str, Callable[[Any], bool]] = {
    "pins.json": _are_names,
    "taken-over.json": _are_names,
    "sources.json": _are_sources,
    "federation.json": lambda value: isinstance(value, dict) and _are_names([*value.values()]),
    "builds.json": lambda value: isinstance(value, int),
    **dict.fromkeys(["kept.json", "exposed.json", "conversations.json"], _is_object),
    **dict.fromkeys(["history-files.json", "history-bookmarks.json"], _is_object),
}


def part_file(folder: Path, part: str) -> Path:
    return folder / (DATABASE if part == NOTES else f"{part}.db")


def vectors_of(part: str) -> str:
    """Return the name of the part that holds this one's vectors."""
    return f"{part}_vectors"


def parts_of(manifest: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Return each file's checksum and `bytes`, by part. Format 1 and exports have one file."""
    whole = {"sha256": manifest["database_sha256"], "bytes": manifest["database_bytes"]}
    return dict(manifest.get("parts") or {NOTES: whole})


def data_folder() -> Path:
    import platformdirs

    return platformdirs.user_data_path("fieldvault", appauthor=False)


def read_json(path: Path, missing: Any) -> Any:
    """Return a file's value, which must be of the type of `missing` unless that is None."""
    try:
        value = json.loads(path.read_bytes())
        if missing is not None and not isinstance(value, type(missing)):
            raise ValueError(f"it holds no {type(missing).__name__}")
        return value
    except (FileNotFoundError, NotADirectoryError):
        return missing
    except ValueError as error:
        raise Damaged(path, str(error)) from None


def read_manifest(folder: Path) -> dict[str, Any]:
    """Return a snapshot's manifest, checked as far as a reader can afford."""
    try:
        manifest = read_json(folder / MANIFEST, {})
    except VaultError:
        manifest = {}
    stated = manifest.get("format")
    if isinstance(stated, int) and stated > FORMAT:
        raise NewerFormat(f"Snapshot {folder.name}", stated, FORMAT)
    if not isinstance(stated, int) or not manifest.keys() >= _MANIFEST_KEYS:
        raise VaultError(
            f"The manifest {folder / MANIFEST} is missing or damaged.",
            hint="Run `vault index`, which replaces the snapshot.",
        )
    return dict(manifest)
