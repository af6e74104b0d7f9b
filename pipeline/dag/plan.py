"""The plan of one build: candidate = base - removed + added. Each task reads it from its folder."""

import json
import shutil
import zlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from fieldvault.core.durable import write_json
from fieldvault.core.ids import digest
from fieldvault.pipeline import embed
from fieldvault.pipeline.sources.inputs import Input
from fieldvault.pipeline.store.promotion import Current
from fieldvault.schemas.records import Reading
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import DATABASE, Store
from fieldvault.serve.snapshot import Snapshot, file_sha256

PLAN = "plan.json"
_BATCH_BYTES = 1_000_000  # small, so that the loader starts early and ends soon after the parsers
_DOCUMENT_OVERHEAD_BYTES = 2_000  # a tiny note costs about as much as this much text
_MOST_BATCHES = 64  # under luigid each is a task, and its scheduling is quadratic
# Deleting from a full-text index costs what adding does, so past this share it is built anew.
_MOST_REMOVED = 0.4
_FEW_REMOVED = 10


class Target(NamedTuple):
    """The digests that decide a snapshot's answers."""

    recipe: str
    history: str
    content: str
    model: str | None

    @classmethod
    def of(cls, recipe: str, inputs: list[Input], history: str, model: str | None) -> "Target":
        content = digest(recipe, history, *(item.identity for item in inputs))
        return cls(recipe, history, content, model)

    @property
    def revision(self) -> str:
        return digest(self.content, self.model)

    def is_met_by(self, manifest: dict[str, Any]) -> bool:
        """Whether that snapshot will do. Vectors that nobody wants now are no reason to build."""
        return manifest["content"] == self.content and self.model in (None, manifest["model"])


class Plan(NamedTuple):
    settings: Settings
    current: str | None  # the snapshot that the gate compares with
    target: Target
    incremental: bool  # whether the base is a copy of `current`, or empty
    removed: list[str]  # identities
    batches: dict[str, list[Input]]  # the added documents, by the digest that names their Parquet
    carried_problems: list[dict[str, Any]]
    embed_at_most: int | None = 0  # past this many texts, a keyword snapshot comes first
    waived: Sequence[str] = ()  # checks left out
    workers: int = 1

    @property
    def store(self) -> Store:
        return self.settings.store

    @property
    def base(self) -> Path | None:
        """The folder of the snapshot that the candidate starts from."""
        return self.store.snapshots / str(self.current) if self.incremental else None

    def parquet(self, batch: str) -> Path:
        return self.store.cache / "parsed" / f"{batch}.parquet"

    @property
    def added(self) -> list[Input]:
        return [item for batch in self.batches.values() for item in batch]


def make_plan(
    settings: Settings, current: Current | None, inputs: list[Input], target: Target, rebuild: bool
) -> Plan:
    """Return the least work that turns the current snapshot into the target."""
    base = None if rebuild or not current else _identities(settings.store, current, target)
    wanted = {item.identity for item in inputs}
    if base and len(base - wanted) > max(_FEW_REMOVED, len(base) * _MOST_REMOVED):
        base = None
    held = base or set()
    unchanged = held & wanted
    problems = current.manifest["problems"] if current else []
    had_vectors = current and target.model and current.manifest["model"] == target.model
    return Plan(
        settings=settings,
        target=target,
        current=current.name if current else None,
        incremental=base is not None,
        removed=sorted(held - wanted),
        batches=in_batches([item for item in inputs if item.identity not in held], target.recipe),
        carried_problems=[problem for problem in problems if problem["identity"] in unchanged],
        embed_at_most=embed.FEW if had_vectors else 0,
    )


def _identities(store: Store, current: Current, target: Target) -> set[str] | None:
    """Return the documents of the current snapshot, or None if it cannot be the base."""
    folder = store.snapshots / current.name
    if current.manifest["recipe"] != target.recipe:
        return None
    if file_sha256(folder / DATABASE) != current.manifest["database_sha256"]:
        return None  # a copy would carry the damage on, under a new checksum
    return {name for (name,) in Snapshot(folder).db.execute("SELECT identity FROM documents")}


def in_batches(added: list[Input], recipe: str) -> dict[str, list[Input]]:
    """Deal documents by a hash of their path, so that one edit leaves the other batches cached."""
    count = min(_MOST_BATCHES, 1 << (_weight(added) // _BATCH_BYTES).bit_length() >> 1 or 1)
    dealt: list[list[Input]] = [[] for _ in range(count)]
    for item in added:
        dealt[zlib.crc32(item.path.encode()) % count].append(item)
    dealt.sort(key=_weight, reverse=True)  # so that no core is left alone with a long one
    return {
        digest(recipe, *(item.identity for item in batch))[:32]: batch for batch in dealt if batch
    }


def _weight(inputs: list[Input]) -> int:
    return sum(item.size + _DOCUMENT_OVERHEAD_BYTES for item in inputs)


def write_plan(plan: Plan, parent: Path, salt: str = "") -> Path:
    """Return the folder in which the plan's tasks work.

    It is named by the plan's content, so a build that was killed finds there what it finished.
    """
    stated = {"values": dict(plan.settings.values), "file": str(plan.settings.file)}
    fields = plan._asdict() | {"settings": stated}
    folder = parent / f"work-{digest(json.dumps(fields), salt)[:16]}"
    if not (folder / PLAN).exists():
        shutil.rmtree(folder, ignore_errors=True)
        write_json(folder / PLAN, fields)
    return folder


@lru_cache(maxsize=1)
def read_plan(folder: Path) -> Plan:
    fields = json.loads((folder / PLAN).read_bytes())
    stated = fields["settings"]
    fields["settings"] = Settings(Store(folder.parents[1]), stated["values"], Path(stated["file"]))
    fields["target"] = Target(*fields["target"])
    fields["batches"] = {
        batch: [Input(path, sha256, Reading(*how), *rest) for path, sha256, how, *rest in items]
        for batch, items in fields["batches"].items()
    }
    return Plan(**fields)
