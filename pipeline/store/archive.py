"""A snapshot as one file: a ZIP archive of its manifest and its database."""

import os
import shutil
import zipfile
import zlib
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import apsw

from fieldvault.core.durable import durable_write, private_folder, write_json
from fieldvault.core.errors import BadInput, NewerFormat, VaultError
from fieldvault.pipeline.gate.integrity import faults_of
from fieldvault.pipeline.sources import kept
from fieldvault.pipeline.store import promotion, retention
from fieldvault.pipeline.store.joined import joined
from fieldvault.pipeline.store.repair import changing
from fieldvault.schemas.parts import KEPT_PARTS, counted_tables
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import DATABASE, MANIFEST, NOTES, parts_of, read_manifest
from fieldvault.serve.snapshot import Snapshot

_LIMITS = {MANIFEST: 64_000_000, DATABASE: 64_000_000_000}
_SEAL = b"fieldvault sha256 "
_SEAL_BYTES = len(_SEAL) + 64


def verify(folder: Path) -> list[str]:
    """Return what is wrong with the snapshot in that folder."""
    try:
        with closing(Snapshot(folder)) as snapshot:
            return faults_of(snapshot)
    except NewerFormat:
        raise
    except VaultError as error:
        return [error.message]
    except apsw.Error as error:
        return [f"The database cannot be read: {error}."]


def export(folder: Path, destination: Path, *, conversations: bool = False) -> None:
    """Write a snapshot as one file. Conversations are left out unless they are asked for."""
    if destination.exists() and not destination.is_file():  # the rename would replace a device
        raise BadInput(f"{destination} is not a regular file.", hint="Name the file to write.")
    without = () if conversations else ("conversations",)
    with durable_write(destination) as partial, TemporaryDirectory(dir=partial.parent) as scratch:
        folder = joined(folder, Path(scratch, "joined"), without)
        with zipfile.ZipFile(partial, "w", strict_timestamps=False) as archive:
            for name in _LIMITS:
                archive.write(folder / name, name)
            archive.comment = b" " * _SEAL_BYTES
        # ZIP's own checksums leave its headers out, so the comment seals every byte before it.
        seal = _seal_of(partial)
        with partial.open("r+b") as stream:
            stream.seek(-_SEAL_BYTES, os.SEEK_END)
            stream.write(seal)


def _seal_of(file: Path) -> bytes:
    digest = sha256()
    remaining = file.stat().st_size - _SEAL_BYTES
    with file.open("rb") as stream:
        while remaining > 0 and (block := stream.read(min(remaining, 1 << 20))):
            digest.update(block)
            remaining -= len(block)
    return _SEAL + digest.hexdigest().encode()


def _is_sealed(file: Path) -> bool:
    with file.open("rb") as stream:
        stream.seek(max(0, file.stat().st_size - _SEAL_BYTES))
        stated = stream.read(_SEAL_BYTES)
    return stated.startswith(_SEAL) and stated == _seal_of(file)


def unpack(file: Path, folder: Path) -> None:
    """Unpack an export into an empty folder, and verify it. Only the known members are read."""
    try:
        if not _is_sealed(file):  # first, for damaged headers make zipfile fail in any way
            raise zipfile.BadZipFile("its checksum does not match")
        with zipfile.ZipFile(file) as archive:
            for name, limit in _LIMITS.items():
                member = archive.getinfo(name)
                if member.file_size > min(limit, file.stat().st_size):
                    raise zipfile.BadZipFile(f"{name} is larger than it can be")
                (folder / name).touch(mode=0o600)
                with archive.open(member) as source, (folder / name).open("wb") as copy:
                    shutil.copyfileobj(source, copy)
        manifest = None
        with suppress(VaultError):  # `verify` says what is wrong with it
            manifest = read_manifest(folder)
        if manifest and [*parts_of(manifest)] != [NOTES]:
            raise zipfile.BadZipFile("its manifest names files that it does not hold")
        faults = verify(folder)
    except (zipfile.BadZipFile, KeyError, NotImplementedError, zlib.error) as error:
        faults = [f"{error}."]
    if faults:
        raise BadInput(
            f"{file} is damaged, or is no exported snapshot: {' '.join(faults)}",
            hint="Nothing was changed.",
        )


def _adopt(settings: Settings, snapshot: Snapshot) -> None:
    """Keep what the snapshot has of any sort that the store lacks, or a build would drop it."""
    with closing(snapshot):
        for part in KEPT_PARTS:
            has_some = any(map(snapshot.manifest["counts"].get, counted_tables(part)))
            if has_some and not kept.kept_file(settings.store, part).exists():
                kept.source_of(part).restore(settings, snapshot)


def import_snapshot(settings: Settings, file: Path, *, promote: bool = True) -> str:
    """Add an export to the store, and serve it under a hold against automatic builds."""
    store = settings.store
    with changing(settings):
        retention.sweep(store)
        folder = private_folder(store.candidates / "import")
        try:
            unpack(file, folder)
            manifest = read_manifest(folder)
            write_json(folder / MANIFEST, manifest | {"imported": True})
            name = promotion.next_name(store, manifest["revision"])
            promotion.admit(store, folder, name)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        if promote:
            if not store.sources():
                _adopt(settings, Snapshot(store.snapshots / name))
            promotion.promote(store, name, held=True)
        retention.collect(store, settings.values["snapshots.keep"], just_made=name)
    return name
