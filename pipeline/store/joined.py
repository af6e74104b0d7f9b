"""A snapshot's parts joined into one database, for an export and for other people's programs."""

import shutil
from collections.abc import Collection
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import apsw

from fieldvault.core.durable import private_folder, sync, write_json
from fieldvault.pipeline.dag.plan import Target
from fieldvault.schemas.kinds import GROUP_STEP, VECTOR_GROUPS
from fieldvault.schemas.parts import counted_tables, kinds_of, schema_of
from fieldvault.schemas.store import DATABASE, FORMAT, MANIFEST, NOTES, Store, vectors_of
from fieldvault.serve.snapshot import Snapshot, file_sha256

_STORED = """SELECT name FROM pragma_table_list
    WHERE schema = ? AND type IN ('table', 'shadow') AND name NOT LIKE 'sqlite%' ORDER BY name"""


def joined(folder: Path, destination: Path, without: Collection[str] = ()) -> Path:
    """Return a folder that holds the snapshot as one file, less the parts in `without`.

    That is `folder` itself where it is one file already, and otherwise `destination`.
    """
    with closing(Snapshot(folder)) as snapshot:
        left_out = [part for part in without if part in snapshot.manifest.get("digests", ())]
        if len(snapshot.manifest.get("parts", ())) <= 1 and not left_out:
            return folder
        if not destination.exists():
            with TemporaryDirectory(dir=private_folder(destination.parent)) as scratch:
                made = private_folder(Path(scratch, "joined"))
                write_json(made / MANIFEST, _join(snapshot, made / DATABASE, left_out))
                made.rename(destination)
    return destination


def one_database(store: Store, folder: Path) -> dict[str, Any]:
    """Return the path, size and checksum of a file that holds all of a snapshot.

    A store that cannot be written to has only the file of its notes to offer.
    """
    with suppress(OSError, apsw.Error):
        whole = joined(folder, store.joined / folder.name)
        if not folder.exists():  # deleted meanwhile, perhaps for what it holds
            shutil.rmtree(whole)
        folder = whole
    with closing(Snapshot(folder)) as snapshot:
        stated = {key: snapshot.manifest[key] for key in ("database_sha256", "database_bytes")}
    return {"database": str(folder / DATABASE), **stated}


def _join(snapshot: Snapshot, file: Path, left_out: list[str]) -> dict[str, Any]:
    """Copy every table, those behind the full-text indexes too, and return the new manifest."""
    manifest = _without(snapshot.manifest, left_out)
    file.touch(mode=0o600)
    with closing(apsw.Connection(str(file))) as empty:
        empty.execute(f"BEGIN; {schema_of(NOTES)}; PRAGMA user_version = {FORMAT}; COMMIT")
    skipped = {table for part in left_out for table in _tables_of(part)}
    groups = ", ".join(str(VECTOR_GROUPS[k.name]) for part in left_out for k in kinds_of(part))
    db = snapshot.db
    db.execute("ATTACH ? AS joined", (str(file),))
    db.execute("PRAGMA joined.journal_mode = OFF; PRAGMA joined.synchronous = OFF").fetchall()
    with db:
        for table in [name for (name,) in db.execute(_STORED, ("joined",)) if name not in skipped]:
            kept = f"WHERE document % {GROUP_STEP} NOT IN ({groups})" if table == "vectors" else ""
            db.execute(f"DELETE FROM joined.{table}")
            db.execute(f"INSERT INTO joined.{table} SELECT * FROM {table} {kept}")
        db.execute("REPLACE INTO joined.meta VALUES ('revision', ?)", (manifest["revision"],))
    db.execute("DETACH joined")
    sync(file)
    return manifest | {"database_sha256": file_sha256(file), "database_bytes": file.stat().st_size}


def _tables_of(part: str) -> list[str]:
    with closing(apsw.Connection(":memory:")) as db:
        db.execute(schema_of(part))
        return [name for (name,) in db.execute(_STORED, ("main",))]


def _without(manifest: dict[str, Any], left_out: list[str]) -> dict[str, Any]:
    """Return the manifest of one file that holds all but those parts, under its own revision."""
    parts = manifest.get("parts", {})
    whole = {key: value for key, value in manifest.items() if key != "parts"}
    if not left_out:
        return whole
    digests = {part: of for part, of in manifest["digests"].items() if part not in left_out}
    target = Target(manifest["recipe"], digests, manifest["model"])
    vectors = [parts.get(vectors_of(part), {}) for part in sorted(digests)]
    none = {table: 0 for part in left_out for table in counted_tables(part)}
    return whole | {
        "revision": target.revision(*(part["gaps"] for part in vectors if "gaps" in part)),
        "content": target.content,
        "digests": digests,
        "counts": manifest["counts"] | none,
    }
