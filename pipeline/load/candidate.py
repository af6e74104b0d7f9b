"""Building a candidate's database, step by step, and describing it in a manifest.

Kept data is loaded by the module here that its kind names: `export` writes what differs from a
base as Parquet, and `load` applies that file.
"""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import Any

import apsw

from fieldvault import __version__
from fieldvault.core.durable import durable_write
from fieldvault.pipeline import embed
from fieldvault.pipeline.dag.plan import Plan
from fieldvault.pipeline.gate.integrity import count_rows
from fieldvault.pipeline.load import documents
from fieldvault.pipeline.parse.batch import tables_for
from fieldvault.pipeline.parse.parquet import batch_problems, read_batch
from fieldvault.schemas.kinds import KINDS
from fieldvault.schemas.store import FORMAT, read_manifest
from fieldvault.serve.snapshot import Snapshot, file_sha256, load_zstd

_FTS_MEMORY_BYTES = 64_000_000  # at FTS5's 1 MB, most of a load goes to merging small segments
_CACHE_KIBIBYTES = 64_000


@contextmanager
def _changed_copy(base: Path | None, file: Path) -> Iterator[apsw.Connection]:
    """Yield a copy of `base`, or an empty database, which becomes `file` once it is whole."""
    with durable_write(file) as partial:
        if base:
            shutil.copyfile(base, partial)
        with closing(apsw.Connection(str(partial))) as db:
            load_zstd(db)
            # With no journal: a copy that is interrupted is thrown away.
            db.execute(
                "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;"
                f"PRAGMA temp_store = MEMORY; PRAGMA cache_size = -{_CACHE_KIBIBYTES};"
                "PRAGMA auto_vacuum = FULL; BEGIN"  # or a merge of an index leaves its size free
            ).fetchall()
            yield db
            db.execute("COMMIT")


def load_notes(plan: Plan, base: Path | None, batches: list[str], file: Path) -> None:
    """Write `file` as `base`, less the plan's removed documents, with these batches added."""
    with _changed_copy(base, file) as db:
        if not base:
            _create(db, plan)
        documents.remove_documents(db, plan.removed)
        for batch in batches:
            by_identity = {item.identity: item for item in plan.batches[batch]}
            for document in read_batch(plan.parquet(batch)):
                documents.add_document(db, by_identity[document["identity"]], document)


def _create(db: apsw.Connection, plan: Plan) -> None:
    for name in dict.fromkeys(kind.schema for kind in KINDS.values()):
        db.execute(files("fieldvault.schemas").joinpath("sql", name).read_text(encoding="utf-8"))
    db.pragma("user_version", FORMAT)
    for fts in (kind.fts for kind in KINDS.values()):
        db.execute(f"INSERT INTO {fts} ({fts}, rank) VALUES ('hashsize', ?)", (_FTS_MEMORY_BYTES,))
    documents.load_tables_into(db, tables_for(plan))


def changed_parts(plan: Plan) -> list[str]:
    """Return the sorts of kept data in which the candidate differs from its base."""
    loaded = read_manifest(plan.base)["history"] if plan.base else ""
    return ["history"] if plan.target.history != loaded else []


def export(plan: Plan, part: str, file: Path) -> None:
    base = plan.base and Snapshot(plan.base).db
    with durable_write(file) as partial:
        import_module(f"{__package__}.{part}").export(plan.settings, base, partial)


def finish(plan: Plan, notes: Path, kept: dict[str, Path], file: Path) -> dict[str, Any]:
    """Add kept data, and vectors unless that would keep the user waiting. Return the manifest."""
    with _changed_copy(notes, file) as db:
        for part, parquet in kept.items():
            import_module(f"{__package__}.{part}").load(db, plan.settings, parquet)
        model = plan.target.model
        missing = embed.pending(db, plan.settings) if model else []
        if plan.embed_at_most is not None and len(missing) > plan.embed_at_most:
            model = None
        elif missing:
            embed.embed(missing, plan.settings)
        embed.load(db, plan.settings, model)
        target = plan.target._replace(model=model)
        stated = [("format", str(FORMAT)), ("revision", target.revision)]
        db.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", stated)
        counts = count_rows(db)
    found = [problem for batch in plan.batches for problem in batch_problems(plan.parquet(batch))]
    return {
        "format": FORMAT,
        "revision": target.revision,
        **target._asdict(),
        "built_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "version": __version__,
        "incremental": plan.incremental,
        "counts": counts,
        "problems": sorted([*plan.carried_problems, *found], key=lambda problem: problem["path"]),
        "database_sha256": file_sha256(file),
        "database_bytes": file.stat().st_size,
        "gate": [],
    }
