"""Building a candidate's database, step by step, and describing it in a manifest."""

import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from typing import Any

import apsw

from fieldvault import __version__
from fieldvault.core.durable import sync
from fieldvault.pipeline import embed
from fieldvault.pipeline.dag.plan import Plan
from fieldvault.pipeline.gate.integrity import count_rows
from fieldvault.pipeline.load import documents
from fieldvault.pipeline.parse.batch import tables_for
from fieldvault.pipeline.parse.parquet import batch_problems, read_batch
from fieldvault.pipeline.sources import history
from fieldvault.schemas.store import DATABASE, FORMAT, MANIFEST, read_json
from fieldvault.serve.snapshot import file_sha256, load_zstd

_FTS_MEMORY_BYTES = 64_000_000  # at FTS5's 1 MB, most of a load goes to merging small segments
_CACHE_KIBIBYTES = 64_000


@contextmanager
def _writing(folder: Path) -> Iterator[apsw.Connection]:
    """With no journal and no syncs: a candidate that is interrupted is thrown away."""
    with closing(apsw.Connection(str(folder / DATABASE))) as db:
        db.execute(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;"
            f"PRAGMA temp_store = MEMORY; PRAGMA cache_size = -{_CACHE_KIBIBYTES}; BEGIN"
        ).fetchall()
        yield db
        db.execute("COMMIT")


def load_rows(plan: Plan, folder: Path, batches: Iterable[str]) -> None:
    (folder / DATABASE).touch(mode=0o600)
    base = plan.store.snapshots / str(plan.current)
    if plan.incremental:
        shutil.copyfile(base / DATABASE, folder / DATABASE)
    with _writing(folder) as db:
        load_zstd(db)
        if not plan.incremental:
            _create(db, plan)
        documents.remove_documents(db, plan.removed)
        for batch in batches:
            by_identity = {item.identity: item for item in plan.batches[batch]}
            for document in read_batch(plan.parquet(batch)):
                documents.add_document(db, by_identity[document["identity"]], document)
        loaded_history = read_json(base / MANIFEST, {})["history"] if plan.incremental else ""
        if plan.target.history != loaded_history:
            history.load(db, plan.settings)


def _create(db: apsw.Connection, plan: Plan) -> None:
    db.pragma("auto_vacuum", "FULL")  # or a later merge of the index would leave its size free
    for name in ("sql/snapshot.sql", "sql/history.sql"):
        db.execute(files("fieldvault.schemas").joinpath(name).read_text(encoding="utf-8"))
    db.pragma("user_version", FORMAT)
    for table in fts_tables(db):
        db.execute(
            f"INSERT INTO {table} ({table}, rank) VALUES ('hashsize', ?)", (_FTS_MEMORY_BYTES,)
        )
    documents.load_tables_into(db, tables_for(plan))


def fts_tables(db: apsw.Connection) -> list[str]:
    query = "SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE VIRTUAL TABLE%' ORDER BY name"
    return [name for (name,) in db.execute(query)]


def finish(plan: Plan, folder: Path) -> dict[str, Any]:
    """Add the vectors, unless that would keep the user waiting, and return the manifest."""
    with _writing(folder) as db:
        load_zstd(db)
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
    with ThreadPoolExecutor(1) as beside:  # promotion would otherwise wait for the disk
        synced = beside.submit(sync, folder / DATABASE)
        checksum = file_sha256(folder / DATABASE)
    synced.result()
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
        "database_sha256": checksum,
        "database_bytes": (folder / DATABASE).stat().st_size,
        "gate": [],
    }
