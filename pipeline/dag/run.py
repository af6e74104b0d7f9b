"""Carrying out a plan: run the DAG, then admit the candidate, or set it aside."""

import os
import shutil
from pathlib import Path
from typing import Any

from fieldvault.core.durable import write_json
from fieldvault.core.errors import CandidateRejected
from fieldvault.pipeline.dag import scheduler as engine
from fieldvault.pipeline.dag import tasks
from fieldvault.pipeline.dag.plan import Outcome, Plan, Target, write_plan
from fieldvault.pipeline.dag.progress import progress_bar
from fieldvault.pipeline.parse.batch import warm_up
from fieldvault.pipeline.parse.parquet import batch_counts
from fieldvault.pipeline.store import promotion, retention
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import DATABASE, MANIFEST, REJECTED, read_json

SHARED_SHARDS = 16


def execute(plan: Plan, scheduler: str | None = None) -> Outcome:
    """Under the store's lock."""
    retention.sweep(plan.store)
    plan = plan._replace(workers=_worker_count(plan))
    folder = write_plan(plan, plan.store.candidates)
    try:
        manifest = _judged(plan, folder, scheduler)
        name = promotion.next_name(plan.store, manifest["revision"])
        if failed := [verdict for verdict in manifest["gate"] if not verdict["passed"]]:
            kept = plan.store.candidates / f"{REJECTED}{name}"
            shutil.rmtree(kept, ignore_errors=True)
            raise _rejection(plan, folder.rename(kept), failed)
        counts = [batch_counts(plan.parquet(batch)) for batch in plan.batches]
        promotion.admit(plan.store, folder, name)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    tables = ("documents", "chunks", "commands", "scripts")
    added = {table: sum(batch[table] for batch in counts) for table in tables}
    return Outcome(name, manifest, added)


def _judged(plan: Plan, folder: Path, scheduler: str | None) -> dict[str, Any]:
    """Leaves the database and its manifest, with the verdicts, alone in the folder."""
    warm_up(plan)
    if scheduler:
        engine.run_shared(scheduler, tasks.ParseAll(folder).batch_by_batch(), plan.workers)
    judge = tasks.Judge(folder)
    processes = plan.workers + 1 if plan.workers > 1 else 1  # one more, for the loader
    with progress_bar("Checking", len(judge.requires()), "check", waiting=True) as advance:
        engine.run_here(judge, processes, lambda task: task == "Check" and advance(1))
    manifest: dict[str, Any] = read_json(folder / MANIFEST, None)
    manifest["gate"] = read_json(folder / tasks.VERDICTS, None)
    write_json(folder / MANIFEST, manifest)
    for name in set(os.listdir(folder)) - {DATABASE, MANIFEST}:
        (folder / name).unlink()
    return manifest


def _worker_count(plan: Plan) -> int:
    """A small build is done before a second process could have started."""
    wanted: int = plan.settings.values["index.workers"] or os.cpu_count() or 1
    return engine.usable_workers(min(wanted, max(1 + plan.much_history, len(plan.batches))))


def _rejection(plan: Plan, folder: Path, failed: list[dict[str, Any]]) -> CandidateRejected:
    reasons = [f"  {check['check']}: {check['summary']} {check['hint']}" for check in failed]
    serving = (
        f"Snapshot {plan.current} is still served" if plan.current else "Nothing is served yet"
    )
    lines = ["The gate rejected the candidate.", *reasons, f"{serving}."]
    return CandidateRejected("\n".join(lines), hint=f"The candidate is kept in {folder}.")


def embed_snapshot(settings: Settings, name: str, scheduler: str | None = None) -> None:
    """Fill the vector cache for a snapshot. It needs no lock, so edits go on meanwhile."""
    manifest = read_json(settings.store.snapshots / name / MANIFEST, None)
    plan = Plan(settings, name, Target(*map(manifest.get, Target._fields)), True, [], {}, [])
    folder = write_plan(plan, plan.store.cache)
    try:
        if scheduler:
            engine.run_shared(scheduler, shared_shards(folder), workers=1)
        engine.run_here(tasks.EmbedShard(folder, 0, 1), workers=1)  # the model has its own threads
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def shared_shards(folder: Path) -> list[tasks.EmbedShard]:
    return [tasks.EmbedShard(folder, shard, SHARED_SHARDS) for shard in range(SHARED_SHARDS)]
