"""The truth about a store, whichever program built it: for the web page, `status` and `doctor`."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import apsw

from fieldvault.core.errors import Damaged
from fieldvault.pipeline.dag.plan import Target
from fieldvault.pipeline.dag.recipe import recipe_digest
from fieldvault.pipeline.report import Outcome, failure_file, result_of
from fieldvault.pipeline.sources import inputs, kept
from fieldvault.pipeline.sources.roots import effective_sources
from fieldvault.pipeline.store import promotion, remask, repair
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import Source, Store, read_json
from fieldvault.serve.failures import USER_ERRORS, explain, for_store, quoted

Topic = Literal[
    "empty", "damaged", "rejected", "failed", "held", "missing", "stale", "skipped", "exposed"
]
_SKIPS_NAMED = 5
_INDEX = "Run `vault index`."


class Trouble(NamedTuple):
    topic: Topic
    message: str
    advice: str  # any command in it names this store
    snapshot: str | None = None  # the rejected candidate, or the one that is held

    @property
    def is_fault(self) -> bool:
        """Whether something is wrong, and not merely worth knowing."""
        return self.topic in ("empty", "damaged", "rejected", "failed", "missing")


def troubles(settings: Settings) -> list[Trouble]:
    """Return all that keeps the store from answering for its sources, the gravest first.

    It takes no lock, and costs what an unchanged build does.
    """
    found: list[Trouble] = []
    try:
        found.extend(_troubles(settings))
    except (Damaged, apsw.Error) as error:
        found.append(Trouble("damaged", getattr(error, "message", explain(error)), _INDEX))
    except USER_ERRORS as error:
        found.append(Trouble("failed", explain(error), ""))
    return [
        one._replace(
            message=for_store(settings, one.message), advice=for_store(settings, one.advice)
        )
        for one in found
    ]


def _troubles(settings: Settings) -> Iterator[Trouble]:
    store = settings.store
    pointer, current = store.read_pointer(), promotion.current_snapshot(store)
    sources = effective_sources(settings)
    if failure := _last_failure(store):
        yield failure
    if not current:
        if pointer.snapshot or (store.snapshot_names() and not store.pointer.exists()):
            yield Trouble("damaged", "The snapshot to be served is missing or damaged.", _INDEX)
        elif not failure:
            first = _INDEX if sources else "Run `vault index DIR` on a folder of notes."
            yield Trouble("empty", f"Nothing is indexed in {store.root}.", first)
        return
    for file in repair.lost_files(store):
        yield Trouble("damaged", f"{file} is missing or damaged.", _INDEX)
        return
    if pointer.held:
        why = "An import" if current.manifest.get("imported") else "A rollback"
        message = f"{why} holds snapshot {current.name}, so edits are not followed."
        yield Trouble("held", message, "Run `vault index` to end that.", current.name)
    before = inputs.last_seen(store)
    found = inputs.scan_sources(settings, sources, before)
    for source in found.missing:
        message = f"{source.path} is missing, unreadable or empty. What was indexed of it is kept."
        yield Trouble("missing", message, _dropping(source))
    wanted, _ = inputs.inputs_of(store, found)
    if not (failure or pointer.held) and (
        why_stale := _staleness(settings, current, found, wanted)
    ):
        yield Trouble("stale", why_stale, _INDEX)
    errors = result_of(Outcome(*current), found, wanted).report["errors"]
    for error in errors[:_SKIPS_NAMED]:
        advice = "Repair the file, or add it to index.ignore in the settings."
        yield Trouble("skipped", f"Left out: {error}.", advice)
    if more := len(errors[_SKIPS_NAMED:]):
        yield Trouble("skipped", f"{more:,} more files are left out.", "See `vault index --json`.")
    if exposure := remask.exposure(settings):
        yield Trouble("exposed", *exposure)


def _staleness(
    settings: Settings, current: promotion.Current, found: inputs.Scan, wanted: list[inputs.Input]
) -> str | None:
    before = inputs.last_seen(settings.store)
    changed = 0
    for root, files in found.files.items():
        now, then = (
            {path: seen.sha256 for path, seen in of.items()} for of in (files, before.get(root, {}))
        )
        changed += sum(now.get(path) != then.get(path) for path in now | then)
    if changed:
        return f"Files that are new, changed or gone since the last build: {changed:,}."
    if kept.is_stale(settings.store):
        return "History or conversations have grown since the last build."
    target = Target.of(recipe_digest(settings), wanted, kept.digests(settings), None)
    if target.recipe != current.manifest["recipe"]:
        return "The snapshot was built by another release, or with other rules."
    is_comparable = found.files and not found.missing  # else a build would keep more than `wanted`
    is_other = is_comparable and target.content != current.manifest["content"]
    return "The snapshot being served is not that of the last build." if is_other else None


def _dropping(source: Source) -> str:
    if source.origin == "given":
        return f"Restore it, or run `vault sources remove {quoted(source.path)}`."
    named_in = "the settings" if source.origin == "settings" else source.origin
    return f"Restore it, or correct its path in {named_in}."


def _last_failure(store: Store) -> Trouble | None:
    """Return why the last build failed, unless another snapshot has been served since."""
    noted = read_json(failure_file(store), {})
    if "message" not in noted or noted.get("serving") != store.current():
        return None
    rejected = noted.get("rejected")
    advice = noted.get("hint") or _INDEX
    if rejected and rejected not in store.rejected_names():
        return Trouble("rejected", noted["message"], _INDEX)
    return Trouble("rejected" if rejected else "failed", noted["message"], advice, rejected)
