"""Is the database sound, and does it hold exactly what was parsed?"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from typing import Any

import apsw

from fieldvault.pipeline.gate import Candidate, Verdict
from fieldvault.schemas.parts import KEPT_PARTS, counted_tables, kinds_of
from fieldvault.schemas.store import NOTES, part_file, parts_of
from fieldvault.serve.snapshot import Snapshot, file_sha256, is_intact

_PARSED = [kind.table for kind in kinds_of(NOTES)]


def check(candidate: Candidate) -> Verdict:
    """Check the parts that the build wrote. The others passed with the snapshot they come from."""
    plan = candidate.plan
    faults = [
        *manifest_faults(candidate.manifest),
        *_count_faults(candidate, plan.changed),
        *_against_parquet(candidate),
    ]
    # A changed copy starts from a base whose checksum was verified, so reading every page again
    # would make a small edit cost as much as a large one.
    faults += _page_faults(candidate.db, candidate.new_parts)
    if faults:
        return Verdict(False, " ".join(faults[:5]), "Check the disk, then use --rebuild.")
    return Verdict(True, f"{len(plan.added):,} added documents match their Parquet.")


def faults_of(snapshot: Snapshot) -> list[str]:
    """Return what is wrong with a snapshot, as far as it can be checked by itself."""
    if faults := [*manifest_faults(snapshot.manifest)]:
        return faults
    if file_sha256(part_file(snapshot.folder, NOTES)) != snapshot.manifest["database_sha256"]:
        return ["The database does not match the SHA-256 in its manifest."]
    parts = parts_of(snapshot.manifest)
    for part, stated in parts.items():
        if not is_intact(file := part_file(snapshot.folder, part), stated):
            return [f"The database {file.name} does not match the checksum in its manifest."]
    faults = [*_page_faults(snapshot.db, parts), *_count_faults(snapshot, [NOTES, *KEPT_PARTS])]
    noted = snapshot.db.execute("SELECT value FROM meta WHERE key = 'revision'").get
    if len(parts) == 1 and noted != snapshot.revision:
        faults.append("The database and the manifest name different revisions.")
    return faults


def manifest_faults(manifest: Any) -> Iterator[str]:
    from jsonschema import Draft202012Validator

    schema = json.loads(
        files("fieldvault.schemas").joinpath("json/manifest.schema.json").read_bytes()
    )
    for error in Draft202012Validator(schema).iter_errors(manifest):
        yield f"The manifest is wrong at {error.json_path}: {error.message[:200]}."


def _page_faults(db: apsw.Connection, parts: Iterable[str]) -> list[str]:
    """Run SQLite's own check, which has FTS5 check its indexes too."""
    rows = (
        row for part in parts for (row,) in db.execute(f"PRAGMA {part}_part.integrity_check(5)")
    )
    return [f"SQLite: {row}." for row in rows if row != "ok"]


def _count_faults(snapshot: Snapshot, parts: Iterable[str]) -> Iterator[str]:
    for table in (table for part in parts for table in counted_tables(part)):
        partner = "texts" if table == "documents" else f"{table}_fts_docsize"
        count, indexed = (
            snapshot.db.execute(f"SELECT count(*) FROM {name}").get for name in (table, partner)
        )
        if count != snapshot.manifest["counts"].get(table, 0):
            yield f"The manifest does not count the {count:,} rows of {table}."
        if count != indexed:
            yield f"There are {count:,} {table}, and {indexed:,} in {partner}."


def _against_parquet(candidate: Candidate) -> Iterator[str]:
    from fieldvault.pipeline.parse.parquet import batch_counts

    expected: Counter[str] = Counter()
    for batch in candidate.plan.batches:
        expected.update(batch_counts(candidate.plan.parquet(batch)))
    if candidate.plan.incremental and candidate.current:
        expected.update(candidate.current.manifest["counts"])
        expected.subtract(_rows_of(candidate.current.db, candidate.plan.removed))
    for table in counted_tables(NOTES):
        if (count := candidate.manifest["counts"].get(table)) != expected[table]:
            yield f"The candidate has {count} {table}, where the parse gives {expected[table]}."


def _rows_of(db: apsw.Connection, identities: Sequence[str]) -> dict[str, int]:
    documents = "SELECT row FROM documents WHERE identity IN (SELECT value FROM json_each(?))"
    bound = (json.dumps(identities),)
    return {"documents": len(identities)} | {
        table: db.execute(
            f"SELECT count(*) FROM {table} WHERE document IN ({documents})", bound
        ).get
        for table in _PARSED
    }
