"""Writing one part of a candidate: from nothing, or as a changed copy of its base.

Kept data is loaded by the module here that its kind names, which has two functions:

- `export(settings, base, file)` writes as Parquet what `base`, a connection or None, lacks. It
  returns True if it could not continue that base, and wrote everything;
- `load(db, settings, file)` applies that file.
"""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import apsw

from fieldvault.core.durable import durable_write, write_json
from fieldvault.pipeline.dag.plan import Plan, Target, keys_file
from fieldvault.pipeline.load import documents
from fieldvault.pipeline.parse.parquet import read_batch
from fieldvault.pipeline.parse.tables import tables_for
from fieldvault.schemas.parts import kinds_of, schema_of
from fieldvault.schemas.store import FORMAT, NOTES
from fieldvault.serve.search.explain import define_gloss
from fieldvault.serve.snapshot import Snapshot, load_zstd

_FTS_MEMORY_BYTES = 64_000_000  # at FTS5's 1 MB, most of a load goes to merging small segments
_CACHE_KIBIBYTES = 64_000
_TABLES = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'"


@contextmanager
def changed_copy(base: Path | None, file: Path) -> Iterator[apsw.Connection]:
    """Yield a copy of `base`, or an empty database, which becomes `file` once it is whole."""
    with durable_write(file) as partial:
        if base:
            shutil.copyfile(base, partial)
        flags = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_URI
        with closing(apsw.Connection(str(partial), flags=flags)) as db:
            load_zstd(db)
            # With no journal: a copy that is interrupted is thrown away.
            db.execute(
                "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON;"
                f"PRAGMA temp_store = MEMORY; PRAGMA cache_size = -{_CACHE_KIBIBYTES};"
                "PRAGMA auto_vacuum = FULL;"  # or a merge of an index leaves its size free
                f"PRAGMA user_version = {FORMAT}"
            ).fetchall()
            yield db


@contextmanager
def _writing(plan: Plan, part: str, base: Path | None, file: Path) -> Iterator[apsw.Connection]:
    with changed_copy(base, file) as db, ExitStack() as stack:
        define_gloss(db, tables_for(plan.settings).catalogue)
        db.execute("BEGIN")
        if not base:
            db.execute(schema_of(part))
            for fts in (kind.fts for kind in kinds_of(part)):
                db.execute(
                    f"INSERT INTO {fts} ({fts}, rank) VALUES ('hashsize', ?)", (_FTS_MEMORY_BYTES,)
                )
        elif base == plan.base(part):
            stack.enter_context(_recording(db, keys_file(file.parent, part)))
        yield db
        db.execute("COMMIT")


@contextmanager
def _recording(db: apsw.Connection, file: Path) -> Iterator[None]:
    """List the primary keys of the rows that are written, by table, for the gate to read."""
    with closing(apsw.Session(db, "main")) as session:
        for (table,) in db.execute(_TABLES):
            session.attach(table)
        yield
        keys: dict[str, list[Any]] = defaultdict(list)
        for change in apsw.Changeset.iter(session.changeset()):
            if change.op != "DELETE":
                values = change.old or change.new or ()
                keys[change.name].append([values[at] for at in sorted(change.pk_columns)])
    write_json(file, keys)


def load_notes(plan: Plan, base: Path | None, batches: list[str], file: Path) -> None:
    """Write `file` as `base`, less the plan's removed documents, with these batches added."""
    with _writing(plan, NOTES, base, file) as db:
        if not base:
            documents.load_tables_into(db, tables_for(plan.settings))
        alone = Target(plan.target.recipe, {NOTES: plan.target.digests[NOTES]}, None)
        stated = [("format", str(FORMAT)), ("revision", alone.revision())]
        db.executemany("REPLACE INTO meta VALUES (?, ?)", stated)
        documents.remove_documents(db, plan.removed)
        for batch in batches:
            by_identity = {item.identity: item for item in plan.batches[batch]}
            for document in read_batch(plan.parquet(batch)):
                documents.add_document(db, by_identity[document["identity"]], document)


def export(plan: Plan, part: str, parquet: Path) -> bool:
    """Write what a part lacks of its kept data, and return whether that is everything."""
    base = plan.base(part)
    with durable_write(parquet) as partial, ExitStack() as stack:
        db = base and stack.enter_context(closing(Snapshot(base.parent))).db
        return bool(import_module(f"{__package__}.{part}").export(plan.settings, db, partial))


def load_kept(plan: Plan, part: str, base: Path | None, parquet: Path, file: Path) -> None:
    with _writing(plan, part, base, file) as db:
        import_module(f"{__package__}.{part}").load(db, plan.settings, parquet)
