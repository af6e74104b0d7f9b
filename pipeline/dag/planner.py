"""Deciding the least work that turns the current snapshot into the wanted one."""

from typing import Any, NamedTuple

from fieldvault.core.errors import NewerFormat, VaultError
from fieldvault.pipeline import embed
from fieldvault.pipeline.dag.plan import Plan, Target, in_batches
from fieldvault.pipeline.sources import history
from fieldvault.pipeline.sources.inputs import Input
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import DATABASE, Store, read_manifest
from fieldvault.serve.snapshot import Snapshot, file_sha256

# Deleting from a full-text index costs what adding does, so past this share it is built anew.
_MOST_REMOVED = 0.4
_FEW_REMOVED = 10


class Current(NamedTuple):
    name: str
    manifest: dict[str, Any]

    def answers_as(self, target: Target) -> bool:
        """Vectors that are there are no reason to build, even if none are wanted now."""
        same_content = self.manifest["content"] == target.content
        return bool(same_content and target.model in (None, self.manifest["model"]))


def current_snapshot(store: Store) -> Current | None:
    """None too if it is visibly damaged, for then a build is its repair."""
    if (name := store.current()) is None:
        return None
    try:
        manifest = read_manifest(store.snapshots / name)
    except NewerFormat:
        raise
    except VaultError:
        return None
    database = store.snapshots / name / DATABASE
    whole = database.is_file() and database.stat().st_size == manifest["database_bytes"]
    return Current(name, manifest) if whole else None


def make_plan(
    settings: Settings, current: Current | None, inputs: list[Input], target: Target, rebuild: bool
) -> Plan:
    base = None if rebuild or not current else _identities(settings.store, current, target)
    wanted = {item.identity for item in inputs}
    if base and len(base - wanted) > max(_FEW_REMOVED, len(base) * _MOST_REMOVED):
        base = None
    held = base or set()
    unchanged = held & wanted
    problems = current.manifest["problems"] if current else []
    had_vectors = current and target.model and current.manifest["model"] == target.model
    holds_history = current and base is not None and current.manifest["history"]
    return Plan(
        settings=settings,
        target=target,
        current=current.name if current else None,
        incremental=base is not None,
        removed=sorted(held - wanted),
        batches=in_batches([item for item in inputs if item.identity not in held], target.recipe),
        carried_problems=[problem for problem in problems if problem["identity"] in unchanged],
        embed_at_most=embed.FEW if had_vectors else 0,
        much_history=not holds_history and history.is_large(settings.store),
    )


def _identities(store: Store, current: Current, target: Target) -> set[str] | None:
    """The documents of the current snapshot, if it may serve as the base."""
    folder = store.snapshots / current.name
    if current.manifest["recipe"] != target.recipe:
        return None
    if file_sha256(folder / DATABASE) != current.manifest["database_sha256"]:
        return None  # a copy would carry the damage on, under a new checksum
    return {
        identity for (identity,) in Snapshot(folder).db.execute("SELECT identity FROM documents")
    }
