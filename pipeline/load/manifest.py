"""Gathering a candidate's parts in its folder, and describing them."""

import os
import shutil
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import apsw

from fieldvault import __version__
from fieldvault.core.durable import private_folder
from fieldvault.guard.detect import rules_digest
from fieldvault.pipeline.dag.plan import Plan
from fieldvault.pipeline.parse.parquet import batch_problems
from fieldvault.schemas.parts import KEPT_PARTS, counted_tables
from fieldvault.schemas.store import FORMAT, NOTES, part_file, read_manifest, vectors_of
from fieldvault.serve.snapshot import file_checksum, file_sha256


def assemble(
    plan: Plan, files: dict[str, Path], embedded: dict[str, dict[str, Any]], folder: Path
) -> dict[str, Any]:
    """Put the new `files` and the unchanged parts in `folder`, and return its manifest.

    An unchanged part is neither read nor copied: what is known of it is in the base's manifest.
    """
    shutil.rmtree(folder, ignore_errors=True)
    private_folder(folder)
    base = read_manifest(plan.current_folder) if plan.linked else {}
    parts: dict[str, dict[str, Any]] = {}
    for part, file in files.items():
        _link(file, part_file(folder, part))
        stated = {"xxh128": file_checksum(file), "bytes": file.stat().st_size}
        parts[part] = stated | embedded.get(part, {})
    for part in plan.linked:
        _link(part_file(plan.current_folder, part), part_file(folder, part))
        parts[part] = base["parts"][part]
    parts = dict(sorted(parts.items()))
    counts = {}
    for part in (NOTES, *KEPT_PARTS):
        for table in counted_tables(part):
            unchanged = base["counts"][table] if part in plan.linked else 0
            counts[table] = _count(files[part], table) if part in files else unchanged
    target = plan.target if vectors_of(NOTES) in parts else plan.target._replace(model=None)
    found = [problem for batch in plan.batches for problem in batch_problems(plan.parquet(batch))]
    return {
        "format": FORMAT,
        "revision": target.revision(*(part["gaps"] for part in parts.values() if "gaps" in part)),
        "content": target.content,
        **target._asdict(),
        "rules": rules_digest(plan.settings),
        "history": target.digests.get("history", ""),
        "unembedded": sum(part.get("unembedded", 0) for part in parts.values()),
        "backlog": sum(part.get("backlog", 0) for part in parts.values()),
        "built_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "version": __version__,
        "incremental": plan.incremental,
        "counts": counts,
        "problems": sorted([*plan.carried_problems, *found], key=lambda problem: problem["path"]),
        "parts": parts,
        "database_sha256": file_sha256(files[NOTES]) if NOTES in files else base["database_sha256"],
        "database_bytes": parts[NOTES]["bytes"],
        "gate": [],
    }


def _link(file: Path, name: Path) -> None:
    try:
        os.link(file, name)
    except OSError:  # FAT and some shared folders have no hard links
        shutil.copy(file, name)


def _count(file: Path, table: str) -> int:
    with closing(apsw.Connection(str(file), flags=apsw.SQLITE_OPEN_READONLY)) as db:
        return int(db.execute(f"SELECT count(*) FROM {table}").get)
