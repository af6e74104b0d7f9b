"""Checks the sources, the store and the model."""

import os
from collections.abc import Iterator
from contextlib import suppress

from fieldvault.cli.doctor.finding import Finding, Subject, advice, ok, problem
from fieldvault.core.errors import ModelUnavailable, VaultError
from fieldvault.guard.detect import detector_for
from fieldvault.pipeline.embed.model import model_identity
from fieldvault.pipeline.parse.tables import tables_for
from fieldvault.pipeline.sources import inputs, kept, omissions
from fieldvault.pipeline.sources.roots import effective_sources
from fieldvault.pipeline.store.archive import verify
from fieldvault.pipeline.store.promotion import current_snapshot
from fieldvault.schemas.parts import KEPT_PARTS
from fieldvault.schemas.store import FORMAT, Source, Store
from fieldvault.serve.failures import for_store
from fieldvault.serve.search.hybrid.federation import members
from fieldvault.serve.search.semantic.models import embedding_model
from fieldvault.serve.snapshot.reader import Vault

_SKIPS_SHOWN = 5


def check_sources(subject: Subject) -> Iterator[Finding]:
    if (settings := subject.settings) is None:
        return
    sources = effective_sources(settings)
    if not sources:
        yield advice("No folder of notes is a source.", subject.run("index", "DIR"))
    before = inputs.last_seen(settings.store)
    found = inputs.scan_sources(settings, sources, before)
    for source in sources:
        if source in found.missing:
            yield problem(f"{source.path} cannot be read.", _dropping(subject, source))
            continue
        now, then = (
            {path: seen.sha256 for path, seen in files.get(source.path, {}).items()}
            for files in (found.files, before)
        )
        if changed := sum(now.get(path) != then.get(path) for path in now | then):
            message = (
                f"{source.path}: files new, changed or gone since the last build: {changed:,}."
            )
            yield advice(message, subject.run("index"))
        else:
            yield ok(f"{source.path}: up to date; files: {len(now):,}.")
        if not source.redact:
            message = f"{source.path} is indexed with its secrets."
            yield advice(
                message, f"Unless you mean it, drop `redact = false` from {settings.file}."
            )
    for message, fix in omissions.remarks(found):
        fix = for_store(settings, fix) if any(subject.location.values()) else fix
        yield advice(message, fix) if fix else ok(message)
    yield from _left_out(subject, settings.store, found)
    # The user's own rules and tables are first read by a build, and raise if they would stop it.
    detector_for(settings)
    tables_for(settings)


def _left_out(subject: Subject, store: Store, found: inputs.Scan) -> Iterator[Finding]:
    """Name the files that the scan or the last build could not read, and sources with no other."""
    faults = [(skip.path, skip.reason) for skip in found.skipped if skip.is_error]
    if _is_serving(store) and (current := current_snapshot(store)):
        reasons = {p["identity"]: p["reason"] for p in current.manifest["problems"] if p["skipped"]}
        faults += [
            (os.path.join(item.source, item.path), reasons[item.identity])
            for item in inputs.inputs_of(store, found)[0]
            if item.identity in reasons
        ]
    for path, reason in faults[:_SKIPS_SHOWN]:
        fix = "Repair the file, or add it to index.ignore in the settings."
        yield advice(f"{path} is left out: {reason}.", fix)
    if more := len(faults[_SKIPS_SHOWN:]):
        yield advice(f"More files are left out: {more:,}.", subject.run("index", "--json"))
    for message in omissions.without_documents(found, dict(faults)):
        yield advice(message, "Put notes in it, or name another folder.")


def _dropping(subject: Subject, source: Source) -> str:
    if source.origin == "given":
        return f"Restore it, or run `{subject.command('sources', 'remove', source.path)}`."
    named_in = "the settings" if source.origin == "settings" else source.origin
    return f"Restore it, or correct its path in {named_in}."


def check_store(subject: Subject) -> Iterator[Finding]:
    if (settings := subject.settings) is None:
        return
    store = settings.store
    pointer = store.read_pointer()
    if pointer.snapshot is None:
        arguments = [] if effective_sources(settings) else ["DIR"]
        yield problem(f"Nothing is indexed in {store.root}.", subject.run("index", *arguments))
        return
    if faults := verify(store.snapshots / pointer.snapshot):
        message = f"Snapshot {pointer.snapshot} is damaged. {' '.join(faults)}"
        yield problem(message, subject.run("index", "--rebuild"))
    else:
        counts = Vault(settings).snapshot().manifest["counts"]
        held = ", ".join(
            f"{name}: {counts[name]:,}" for name in ("documents", "commands", "history")
        )
        yield ok(f"Snapshot {pointer.snapshot} in {store.root} is sound; {held}.")
    if pointer.held:
        message = "A rollback or an import holds this snapshot, so edits are not followed."
        yield advice(message, subject.run("index"))
    if rejected := _latest_rejection(store):
        yield advice(
            "The gate rejected the latest build.", subject.run("snapshot", "show", rejected)
        )
    if not os.access(store.root, os.W_OK):
        yield advice(f"{store.root} is read-only.", "To index again, make it writable.")
    for name, member in members(Vault(settings), None).items():
        if member.store != store and not _is_serving(member.store):
            fix = f"Index it, or run `{subject.command('federation', 'remove', name)}`."
            yield problem(f"The federated vault `{name}` has no snapshot to search.", fix)


def _latest_rejection(store: Store) -> str | None:
    promoted = os.path.getmtime(store.pointer)
    names = [n for n in store.rejected_names() if os.path.getmtime(store.candidates / n) > promoted]
    return names[-1] if names else None


def _is_serving(store: Store) -> bool:
    with suppress(VaultError, KeyError, TypeError, AttributeError):  # `check_store` says why not
        return current_snapshot(store) is not None
    return False


def check_kept_data(subject: Subject) -> Iterator[Finding]:
    if subject.settings is None:
        return
    store = subject.settings.store
    for part in (part for part in KEPT_PARTS if kept.kept_file(store, part).exists()):
        with kept.connected(store, part, FORMAT) as db:
            noted = dict(db.execute("SELECT * FROM meta")) if db.pragma("user_version") else {}
        if noted.get(kept.PURGE_OWED):
            message = f"Forgetting {part} was interrupted, so snapshots may still hold the text."
            yield problem(message, f"Run the same `{subject.command(part)}` command again.")
        if kept.source_of(part).is_stale(store):
            yield advice(f"The last build lacks the newest {part}.", subject.run("index"))


def check_model(subject: Subject) -> Iterator[Finding]:
    if (settings := subject.settings) is None:
        return
    if not settings.values["embedding.enabled"]:
        yield ok("Embedding is turned off, so search is by keyword.")
        return
    fix = subject.run("index", "--embed")
    try:
        model = embedding_model(settings)
    except ModelUnavailable as error:
        fix += " Or set embedding.model to a folder that holds it."
        yield advice(f"{error.message} Search is by keyword.", fix)
        return
    if _is_serving(settings.store):
        embedded_with = Vault(settings).snapshot().manifest["model"]
        if embedded_with is None or embedded_with != model_identity(settings):
            yield advice(f"The snapshot has no vectors from {model.name}.", fix)
            return
    yield ok(f"{model.name} is on this machine.")
