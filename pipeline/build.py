"""`vault index` as a function. An unchanged store is recognised before anything heavy is loaded."""

import math
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

import apsw

from fieldvault import __version__
from fieldvault.core.errors import (
    BadInput,
    CandidateRejected,
    Damaged,
    ModelUnavailable,
    NoSnapshot,
    SourceChanged,
    VaultError,
)
from fieldvault.core.ids import digest
from fieldvault.core.startup import WithoutExtras
from fieldvault.core.terminal import notify
from fieldvault.pipeline.dag.plan import Embedded, Plan, Target, in_batches, make_plan
from fieldvault.pipeline.dag.recipe import recipe_digest
from fieldvault.pipeline.embed.model import model_at_hand, model_identity
from fieldvault.pipeline.report import BuildResult, Outcome, failure_file, note_failure, result_of
from fieldvault.pipeline.sources import command_vault, kept, kept_documents
from fieldvault.pipeline.sources import inputs as scanning
from fieldvault.pipeline.sources.roots import effective_sources
from fieldvault.pipeline.store import promotion, remask, repair, retention
from fieldvault.pipeline.store.promotion import Current, current_snapshot
from fieldvault.schemas.legacy import old_database
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import Source, Store
from fieldvault.serve.failures import USER_ERRORS
from fieldvault.serve.snapshot import Snapshot

FIRST_ROUND_SECONDS = 20  # of embedding, after which what is done is served
_ATTEMPTS = 8  # at files that change between their scan and their parse


class Request(NamedTuple):
    folders: tuple[str | Path, ...]
    rebuild: bool
    promote: bool
    allow_shrink: bool
    automatic: bool
    scheduler: str | None
    embedded: Embedded = None


def build(
    settings: Settings,
    *,
    folders: Iterable[str | Path] = (),
    rebuild: bool = False,
    promote: bool = True,
    allow_shrink: bool = False,
    automatic: bool = False,
    embed: bool = True,
    scheduler: str | None = None,
    on_keywords: Callable[[BuildResult], object] = lambda _: None,
) -> BuildResult:
    """Bring the store up to date with its sources, or raise and leave it serving as it was.

    An `automatic` build does nothing while a rollback holds. Without `embed` it stops where it
    would have to wait for the model; with it, `on_keywords` hears of the snapshot that comes first.
    """
    started = time.monotonic()
    request = Request(tuple(folders), rebuild, promote, allow_shrink, automatic, scheduler)
    result = _build(settings, request)
    if embed and settings.values["embedding.enabled"] and not result.held:
        try:
            for later in _embedding(settings, request, result, on_keywords):
                result = later._replace(report=result.report | later.identification)
        except ModelUnavailable as error:
            notify(f"{error} Keyword search works.")
    result.report["duration_seconds"] = round(time.monotonic() - started, 3)
    return result


def _embedding(
    settings: Settings,
    request: Request,
    result: BuildResult,
    on_keywords: Callable[[BuildResult], object],
) -> Iterator[BuildResult]:
    """Embed what a snapshot lacks, in ever longer rounds, and yield the snapshot after each."""
    lacks_vectors = _lacks_vectors(settings, result.manifest)
    has_time = settings.values["embedding.backlog_seconds"] and not request.automatic
    if (lacks_vectors or (has_time and result.manifest.get("backlog"))) and model_at_hand(settings):
        with WithoutExtras():
            from fieldvault.pipeline.dag.run import embed_backlog, embed_snapshot

        # Automatic, since the user may have rolled back while the model was at work.
        promote = request.promote
        again = request._replace(automatic=promote, rebuild=request.rebuild and not promote)
        seconds = FIRST_ROUND_SECONDS if promote else math.inf
        if lacks_vectors:
            on_keywords(result)
        while lacks_vectors and not result.held:
            lacks_vectors = not embed_snapshot(
                settings, result.snapshot, request.scheduler, seconds
            )
            result = _build(settings, again._replace(embedded="some" if lacks_vectors else "all"))
            yield result
            seconds *= 5
        if has_time and result.manifest.get("backlog") and not result.held:
            embed_backlog(settings, result.snapshot)
            yield _build(settings, again._replace(embedded="all"))


def _lacks_vectors(settings: Settings, manifest: dict[str, Any]) -> bool:
    model = model_identity(settings)
    return model is None or model != manifest["model"] or bool(manifest.get("unembedded"))


def _will_do(settings: Settings, current: Current, target: Target, request: Request) -> bool:
    """Whether the current snapshot is the target. Its vectors count only after an embedding."""
    is_same = current.manifest["content"] == target.content and not request.rebuild
    if not (is_same and request.embedded):
        return is_same
    return not (_lacks_vectors(settings, current.manifest) or current.manifest.get("backlog"))


def _build(settings: Settings, request: Request) -> BuildResult:
    with suppress(Damaged, apsw.Error):  # which is mended under the lock
        if not request.rebuild and (result := _if_unchanged(settings, request)):
            return result
    with suppress(Damaged):
        effective_sources(settings, request.folders)  # refuse a bad folder before making a store
    busy = scanning.BusyFiles()
    with repair.changing(settings) as repairs:
        try:
            result = _persisting(settings, lambda: _attempt(settings, request, busy))
        except USER_ERRORS as error:
            note_failure(settings.store, error)
            raise
    result.report.update({"repairs": repairs} if repairs else {})
    return result


def _persisting(settings: Settings, attempt: Callable[[], BuildResult]) -> BuildResult:
    """Start over when a file changes under the build, or one of its own has to be mended."""
    for _ in range(_ATTEMPTS - 1):
        try:
            return attempt()
        except SourceChanged:
            continue
        except Damaged as error:
            if (file := Path(error.file)).parent != settings.store.state:
                raise
            notify(repair.mend(settings, file))
    return attempt()


def _if_unchanged(settings: Settings, request: Request) -> BuildResult | None:
    """Return the current snapshot if nothing has changed. It takes no lock, and writes nothing."""
    store = settings.store
    current = current_snapshot(store)
    if current is None or store.read_pointer().held or failure_file(store).exists():
        return None
    if repair.needs_repair(store) or remask.is_due(settings) or kept.is_stale(store):
        return None
    sources = effective_sources(settings, request.folders)
    if sources != store.sources() or old_database(settings):
        return None
    before = scanning.last_seen(store)
    found = scanning.scan_sources(settings, sources, before)
    if found.files != before:
        return None
    inputs, superseded = scanning.inputs_of(store, found)
    if superseded or not _will_do(settings, current, _target(settings, current, inputs), request):
        return None
    return result_of(Outcome(*current), found, inputs)


def _attempt(settings: Settings, request: Request, busy: scanning.BusyFiles) -> BuildResult:
    """Scan, build and promote once. The caller holds the store's lock."""
    store = settings.store
    current = current_snapshot(store, thoroughly=request.rebuild)
    held = store.read_pointer().held
    if current and held and request.automatic:
        return result_of(Outcome(*current), held=True)
    if current and not request.rebuild:
        _refuse_to_downgrade(current)
    recipe_digest(settings)  # raises if this code is outdated, before it writes any kept data
    sources = effective_sources(settings, request.folders)
    before = scanning.last_seen(store)
    found = scanning.scan_sources(settings, sources, before)
    found = busy.settle(found, before, current and store.snapshots / current.name)
    scanning.keep_unavailable(store, found, before)
    taken_over = None
    if database := old_database(settings):
        taken_over = command_vault.import_database(settings, database, found.hashes, found.files)
    kept.refresh(settings)
    inputs, superseded = scanning.inputs_of(store, found)
    if not (found.files or inputs or (request.allow_shrink and current)):
        inputs = _without_sources(settings, current, sources)
    target = _target(settings, current, inputs)
    if current and _will_do(settings, current, target, request):
        outcome = Outcome(*current)
    else:
        anew = target.digests if request.rebuild else ()
        plan = make_plan(settings, current, inputs, target, anew=anew, embedded=request.embedded)
        plan = plan._replace(
            losses=scanning.losses(store, found, before),
            waived=["shrink"] if request.allow_shrink else [],
        )
        try:
            outcome = _execute(plan, inputs, request.rebuild, request.scheduler)
        except CandidateRejected:  # should it be forced, its sources must be remembered too
            scanning.record(Store(store.candidates / store.rejected_names()[-1]), found, {})
            raise
    # Before it is served: were a new source forgotten, the next build would drop its documents.
    scanning.record(store, found, before)
    if request.promote:
        if outcome.is_new or held:
            promotion.promote(store, outcome.snapshot)
        kept_documents.release(store, superseded)
    if outcome.is_new:
        retention.collect(store, settings.values["snapshots.keep"], just_made=outcome.snapshot)
    failure_file(store).unlink(missing_ok=True)
    promoted = request.promote and outcome.is_new
    if promoted and not _lacks_vectors(settings, outcome.manifest):
        from fieldvault.pipeline.embed.stage import collect

        with closing(Snapshot(store.snapshots / outcome.snapshot).db) as db:
            collect(db, settings)
    result = result_of(outcome, found, inputs, promoted=promoted, taken_over=taken_over)
    return _remasked(settings, result, inputs) if request.promote else result


def _refuse_to_downgrade(current: Current) -> None:
    """Stop an old server from undoing what a later release built, such as its masks."""
    theirs, ours = str(current.manifest.get("version")), __version__
    numbers = [[*map(int, re.findall(r"\d+", version)[:3])] for version in (theirs, ours)]
    if numbers[0] > numbers[1] and not current.manifest.get("imported"):
        raise VaultError(
            f"Snapshot {current.name} was built by Fieldvault {theirs}, and this is {ours}.",
            hint="Restart or upgrade this program. To go back to it, run `vault index --rebuild`.",
        )


def _remasked(settings: Settings, result: BuildResult, inputs: list[scanning.Input]) -> BuildResult:
    if remask.is_due(settings):
        remask.remask(settings, {*in_batches(inputs, result.manifest["recipe"])})
        if exposure := remask.exposure(settings):
            result.report["warnings"].insert(0, " ".join(exposure))
    return result


def _without_sources(
    settings: Settings, current: Current | None, sources: list[Source]
) -> list[scanning.Input]:
    """Return the documents of a store with no source: those of an imported snapshot, or none."""
    if current:
        return scanning.inputs_in(Snapshot(settings.store.snapshots / current.name))
    if any(kept.digests(settings).values()):
        return []
    missing = [source.path for source in sources]
    raise BadInput(
        f"No source folder can be read: {', '.join(missing)}."
        if missing
        else "No folder to index.",
        hint="Run `vault index DIR`, set WRITEUPS, or import an exported snapshot.",
    )


def _target(settings: Settings, current: Current | None, inputs: list[scanning.Input]) -> Target:
    """Return what should be served. With embedding off, a snapshot keeps the vectors it has."""
    has_vectors = settings.values["embedding.enabled"] or (current and current.manifest["model"])
    model = model_identity(settings) if has_vectors else None
    return Target.of(recipe_digest(settings), inputs, kept.digests(settings), model)


def _execute(
    plan: Plan, inputs: list[scanning.Input], uncached: bool, scheduler: str | None
) -> Outcome:
    with WithoutExtras():
        from fieldvault.pipeline.dag.run import execute

    if uncached:
        retention.sweep(plan.store)
        retention.trim_batches(plan.store, wanted=set(), spare=0)
    outcome = execute(plan, scheduler)
    retention.trim_batches(plan.store, wanted={*in_batches(inputs, plan.target.recipe)})
    return outcome


def republish(
    settings: Settings, *, waived: Iterable[str] = (), anew: Collection[str] | None = None
) -> BuildResult:
    """Build the current snapshot's own documents again, reading no source.

    It takes today's format, parser, rules and kept data, and leaves a rollback's hold in place.
    The parts in `anew`, by default all, start from nothing.
    """
    store = settings.store

    def attempt() -> BuildResult:
        current = current_snapshot(store)
        if current is None:
            raise NoSnapshot(f"Nothing is indexed yet in {store.root}.", "Run `vault index DIR`.")
        inputs = scanning.inputs_in(Snapshot(store.snapshots / current.name))
        target = _target(settings, current, inputs)
        if target.recipe != current.manifest["recipe"]:
            # Old masks stay in that text, so the next build of the sources must not take it as is.
            target = target._replace(recipe=digest(target.recipe, "from redacted text"))
        parts = target.digests if anew is None else anew
        plan = make_plan(settings, current, inputs, target, anew=parts)._replace(waived=[*waived])
        outcome = _execute(plan, inputs, uncached=True, scheduler=None)
        promotion.promote(store, outcome.snapshot, held=store.read_pointer().held)
        retention.collect(store, settings.values["snapshots.keep"])
        return _remasked(settings, result_of(outcome, promoted=True), inputs)

    with repair.changing(settings):
        return _persisting(settings, attempt)
