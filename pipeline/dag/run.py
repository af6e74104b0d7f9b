"""Carrying out a plan: run the DAG, then admit the candidate, or set it aside."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fieldvault.core.durable import write_json
from fieldvault.core.errors import CandidateRejected
from fieldvault.guard.detect import detector_for
from fieldvault.pipeline.dag import scheduler as luigi_runner
from fieldvault.pipeline.dag import tasks
from fieldvault.pipeline.dag.plan import PLAN, Plan, Target, read_plan, write_plan
from fieldvault.pipeline.parse.parquet import batch_counts
from fieldvault.pipeline.parse.tables import tables_for
from fieldvault.pipeline.report import Outcome
from fieldvault.pipeline.store import promotion, retention
from fieldvault.schemas.parts import counted_tables
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import MANIFEST, NOTES, REJECTED, read_json

_SHARED_SHARDS = 16


def execute(plan: Plan, scheduler: str | None = None) -> Outcome:
    """Run the DAG and admit its candidate, or raise CandidateRejected.

    The caller holds the store's lock. An interrupted build leaves its folder for the next one.
    """
    plan = plan._replace(workers=_worker_count(plan))
    folder = write_plan(plan, plan.store.candidates)
    retention.sweep(plan.store, spared=folder.name)
    try:
        outcome = _admitted(plan, folder, _judged(plan, folder, scheduler))
    except Exception:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    shutil.rmtree(folder, ignore_errors=True)
    return outcome


def _judged(plan: Plan, folder: Path, scheduler: str | None) -> list[dict[str, Any]]:
    """Build the candidate, and return the gate's verdicts on it."""
    # Loaded before any fork, so that a mistake in the user's tables or rules is reported once.
    tables_for(plan.settings)
    detector_for(plan.settings)
    if scheduler:
        luigi_runner.run_shared(scheduler, shared_tasks(folder), plan.workers)
    judge = tasks.Judge(folder)
    luigi_runner.run_here(judge, plan.workers, "Indexing")
    verdicts: list[dict[str, Any]] = read_json(judge.file, [])
    return verdicts


def _admitted(plan: Plan, folder: Path, verdicts: list[dict[str, Any]]) -> Outcome:
    (folder / PLAN).unlink()  # the candidate is about to leave, so there is nothing to resume
    candidate = folder / tasks.CANDIDATE
    manifest = read_json(candidate / MANIFEST, {}) | {"gate": verdicts}
    write_json(candidate / MANIFEST, manifest)
    name = promotion.next_name(plan.store, manifest["revision"])
    if failed := [verdict for verdict in verdicts if not verdict["passed"]]:
        kept = plan.store.candidates / f"{REJECTED}{name}"
        shutil.rmtree(kept, ignore_errors=True)
        raise _rejection(plan, candidate.rename(kept), failed)
    counts = [batch_counts(plan.parquet(batch)) for batch in plan.batches]
    promotion.admit(plan.store, candidate, name)
    tables = counted_tables(NOTES)
    return Outcome(name, manifest, {table: sum(of[table] for of in counts) for table in tables})


def _worker_count(plan: Plan) -> int:
    """Return how many processes to use. A small build ends before a second could have started."""
    wanted = plan.settings.workers
    new_parts = [part for part in plan.changed if part != NOTES and part not in plan.bases]
    return luigi_runner.usable_workers(min(wanted, len(plan.batches) + len(new_parts) or 1))


def _rejection(plan: Plan, folder: Path, failed: list[dict[str, Any]]) -> CandidateRejected:
    reasons = [f"  {check['check']}: {check['summary']} {check['hint']}" for check in failed]
    serving = (
        f"Snapshot {plan.current} is still served" if plan.current else "Nothing is served yet"
    )
    lines = ["The gate rejected the candidate.", *reasons, f"{serving}."]
    return CandidateRejected("\n".join(lines), hint=f"The candidate is kept in {folder}.")


def embed_snapshot(settings: Settings, name: str, scheduler: str | None, seconds: float) -> bool:
    """Fill the vector cache for a snapshot, and return whether that time was enough."""
    with _embedding_folder(settings, name) as folder:
        if scheduler:
            luigi_runner.run_shared(scheduler, shared_tasks(folder), workers=1)
        task = tasks.Embed(folder, 0, 1, seconds)
        luigi_runner.run_here(task, workers=1)  # the model has its threads
        return bool(read_json(task.file, False))


def embed_backlog(settings: Settings, name: str) -> None:
    with _embedding_folder(settings, name) as folder:
        luigi_runner.run_here(tasks.EmbedBacklog(folder), workers=1)


@contextmanager
def _embedding_folder(settings: Settings, name: str) -> Iterator[Path]:
    """Yield a folder of this call's own. Embedding takes no lock, so that edits go on meanwhile."""
    plan = Plan(settings, name, Target("", {}, None))
    folder = write_plan(plan, plan.store.cache, salt=os.urandom(8).hex())
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def shared_tasks(folder: Path) -> list[tasks.Step]:
    """Return the tasks of that plan which this machine can take from a central scheduler."""
    plan = read_plan(folder)
    if folder.parent == plan.store.cache:
        return [tasks.Embed(folder, shard, _SHARED_SHARDS) for shard in range(_SHARED_SHARDS)]
    return [
        tasks.Parse(folder, [batch])
        for batch, items in plan.batches.items()
        if all(map(os.path.isdir, {item.source for item in items if item.held_in == "file"}))
    ]
