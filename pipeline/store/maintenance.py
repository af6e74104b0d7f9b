"""`enrich` and `maintain`. As in Command Vault, neither minds a store with nothing in it."""

import time
from typing import Any

from fieldvault.pipeline.build import build, republish
from fieldvault.schemas.legacy import old_database
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import parts_of
from fieldvault.serve.snapshot.reader import Vault


def _has_snapshot(settings: Settings) -> bool:
    """Whether there is a snapshot, once an old database has been taken over."""
    if not settings.store.current() and old_database(settings):
        build(settings, embed=False)
    return settings.store.current() is not None


def enrich(settings: Settings) -> dict[str, Any]:
    started = time.monotonic()
    documents = links = 0
    if _has_snapshot(settings):
        republish(settings)
        db = Vault(settings).snapshot().db
        documents = db.execute("SELECT count(DISTINCT document) FROM document_tags").get
        links = db.execute("SELECT count(*) FROM document_techniques").get
    return {
        "writeups_enriched": documents,
        "technique_links": links,
        "duration_seconds": round(time.monotonic() - started, 3),
    }


def sizes(settings: Settings, *, compact: bool) -> tuple[int, int]:
    """Return the database's bytes before and after."""
    if not _has_snapshot(settings):
        return 0, 0
    before = _bytes(Vault(settings).snapshot().manifest)
    return before, _bytes(republish(settings).manifest) if compact else before


def _bytes(manifest: dict[str, Any]) -> int:
    return sum(part["bytes"] for part in parts_of(manifest).values())
