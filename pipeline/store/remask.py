"""After an upgrade or a new rule: masking what was stored before, and naming what still shows."""

from functools import partial

from fieldvault.core.durable import write_json
from fieldvault.guard.detect import detector_for, rules_digest
from fieldvault.pipeline.sources import kept_documents
from fieldvault.pipeline.store import retention
from fieldvault.schemas.records import Reading
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import parts_of, read_json
from fieldvault.serve.failures import for_store
from fieldvault.serve.snapshot import Snapshot

_NOTE = "exposed.json"


def is_due(settings: Settings) -> bool:
    """Whether the rules have changed since the store was last searched with them."""
    return bool(read_json(settings.store.state / _NOTE, {}).get("rules") != rules_digest(settings))


def remask(settings: Settings, batches: set[str]) -> None:
    """Mask kept documents, drop intermediates but `batches`, and note the exposed snapshots.

    The caller holds the lock, and has promoted a snapshot that was made with today's rules.
    """
    from fieldvault.pipeline.gate.secrets import leaks
    from fieldvault.pipeline.store.purge import holders

    store, rules = settings.store, rules_digest(settings)
    if kept_documents.kept_entries(store):
        _mask_kept_documents(settings)
    retention.clear_candidates(store)
    retention.trim_batches(store, batches, spare=0)

    def holds_a_secret(snapshot: Snapshot) -> bool:
        parts = dict.fromkeys(parts_of(snapshot.manifest))
        return snapshot.manifest.get("rules") != rules and any(leaks(snapshot, settings, parts))

    write_json(store.state / _NOTE, {"rules": rules, "snapshots": holders(store, holds_a_secret)})


def _mask_kept_documents(settings: Settings) -> None:
    """Redact them as a build would, which also sees what markup hides."""
    from fieldvault.pipeline.parse.markdown import parse_document
    from fieldvault.pipeline.parse.redaction import Redactor
    from fieldvault.pipeline.parse.tables import load_tables

    # A user's own rule may be taken back, so it never changes the only copy of a text.
    detector, tables = detector_for(settings.with_built_in_rules()), load_tables()

    def redacted(path: str, reading: Reading, text: str) -> str:
        parse = partial(parse_document, path, sha256="", reading=reading, tables=tables)
        try:
            return Redactor(detector, parse).document(text).text
        except Exception:  # it breaks the parser, which the build has reported
            return detector.redact(text)

    kept_documents.rewrite(settings.store, redacted)


def exposure(settings: Settings) -> tuple[str, str] | None:
    """Say which retained snapshots hold text that today's rules mask, and how to drop them."""
    store = settings.store
    noted = read_json(store.state / _NOTE, {}).get("snapshots", [])
    names = [name for name in store.snapshot_names() if name in noted] if noted else []
    if not names:
        return None
    steps = [f"`vault snapshot pin --remove {name}`" for name in store.pins() if name in names]
    steps.append("`vault snapshot gc --keep 1`")
    fact = f"Text that is now masked is still in clear in snapshot {', '.join(names)}."
    return fact, for_store(settings, f"To drop it, run {', then '.join(steps)}.")
