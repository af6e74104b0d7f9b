"""Is the database sound, and does it hold exactly what was parsed?"""

import json
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

import apsw

from fieldvault.pipeline.gate import Candidate, Verdict
from fieldvault.schemas.kinds import KINDS
from fieldvault.schemas.store import DATABASE
from fieldvault.serve.snapshot import Snapshot, file_sha256

COUNTED = ("documents", *(kind.table for kind in KINDS.values()))
_PARSED = [kind.table for kind in KINDS.values() if kind.in_notes]


def check(candidate: Candidate) -> Verdict:
    faults = [
        *manifest_faults(candidate.manifest),
        *_count_faults(candidate),
        *_against_parquet(candidate),
    ]
    # An incremental build starts from a base whose checksum was verified, so reading every page
    # again would make a small edit cost as much as a large one.
    if not candidate.plan.incremental:
        faults += _page_faults(candidate.db)
    if faults:
        return Verdict(False, " ".join(faults[:5]), "Check the disk, then use --rebuild.")
    return Verdict(True, f"{len(candidate.added_rows):,} added documents match their Parquet.")


def faults_of(snapshot: Snapshot) -> list[str]:
    """Return what is wrong with a snapshot, as far as it can be checked by itself."""
    if faults := [*manifest_faults(snapshot.manifest)]:
        return faults
    if file_sha256(snapshot.folder / DATABASE) != snapshot.manifest["database_sha256"]:
        return ["The database does not match the SHA-256 in its manifest."]
    return [*_page_faults(snapshot.db), *_count_faults(snapshot)]


def manifest_faults(manifest: Any) -> Iterator[str]:
    from jsonschema import Draft202012Validator

    schema = json.loads(
        files("fieldvault.schemas").joinpath("json/manifest.schema.json").read_bytes()
    )
    for error in Draft202012Validator(schema).iter_errors(manifest):
        yield f"The manifest is wrong at {error.json_path}: {error.message[:200]}."


def count_rows(db: apsw.Connection) -> dict[str, int]:
    return {table: db.execute(f"SELECT count(*) FROM {table}").get for table in COUNTED}


def _page_faults(db: apsw.Connection) -> list[str]:
    """Run SQLite's own check, which has FTS5 check its indexes too."""
    return [f"SQLite: {row}." for (row,) in db.execute("PRAGMA integrity_check(5)") if row != "ok"]


def _count_faults(snapshot: Snapshot) -> Iterator[str]:
    db = snapshot.db
    if db.execute("SELECT value FROM meta WHERE key = 'revision'").get != snapshot.revision:
        yield "The database and the manifest name different revisions."
    for table, count in count_rows(db).items():
        if count != snapshot.manifest["counts"].get(table):
            yield f"The manifest does not count the {count:,} rows of {table}."
        partner = "texts" if table == "documents" else f"{table}_fts_docsize"
        if count != (indexed := db.execute(f"SELECT count(*) FROM {partner}").get):
            yield f"There are {count:,} {table}, and {indexed:,} in {partner}."


def _against_parquet(candidate: Candidate) -> Iterator[str]:
    from fieldvault.pipeline.parse.parquet import batch_counts

    expected: Counter[str] = Counter()
    for batch in candidate.plan.batches:
        expected.update(batch_counts(candidate.plan.parquet(batch)))
    if candidate.plan.incremental and candidate.current:
        expected.update(candidate.current.manifest["counts"])
        expected.subtract(_rows_of(candidate.current.db, candidate.plan.removed))
    for table in ("documents", *_PARSED):
        if (count := candidate.manifest["counts"].get(table)) != expected[table]:
            yield f"The candidate has {count} {table}, where the parse gives {expected[table]}."


def _rows_of(db: apsw.Connection, identities: list[str]) -> dict[str, int]:
    documents = "SELECT row FROM documents WHERE identity IN (SELECT value FROM json_each(?))"
    bound = (json.dumps(identities),)
    return {"documents": len(identities)} | {
        table: db.execute(
            f"SELECT count(*) FROM {table} WHERE document IN ({documents})", bound
        ).get
        for table in _PARSED
    }
