"""One build, written down: candidate = base - removed + added. Each task reads it from there."""

import json
import os
import zlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from fieldvault.core.durable import private_folder
from fieldvault.core.ids import digest
from fieldvault.pipeline.sources.inputs import Input
from fieldvault.schemas.records import Reading
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import Store

PLAN = "plan.json"
_BATCH_BYTES = 1_000_000  # small, so that the loader starts early and ends soon after the parsers
_DOCUMENT_OVERHEAD_BYTES = 2_000  # a tiny note costs about as much as this much text
_MOST_BATCHES = 64  # under luigid each is a task, and its scheduling is quadratic


class Target(NamedTuple):
    """What decides a snapshot's answers."""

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
    much_history: bool = False  # enough of it is loaded to be worth a second process

    @property
    def store(self) -> Store:
        return self.settings.store

    def parquet(self, batch: str) -> Path:
        return self.store.cache / "parsed" / f"{batch}.parquet"

    @property
    def added(self) -> list[Input]:
        return [item for batch in self.batches.values() for item in batch]


class Outcome(NamedTuple):
    snapshot: str
    manifest: dict[str, Any]
    added: dict[str, int] | None = None  # rows, by table; None if nothing had to be built

    @property
    def is_new(self) -> bool:
        return self.added is not None


def in_batches(added: list[Input], recipe: str) -> dict[str, list[Input]]:
    """Dealt by a hash of the path, so that one edit changes one batch and the rest stay cached."""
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


def write_plan(plan: Plan, parent: Path) -> Path:
    """Returns its folder, whose name is never used twice, so neither is a task's."""
    folder = private_folder(parent / f"work-{os.urandom(8).hex()}")
    stated = {"values": dict(plan.settings.values), "file": str(plan.settings.file)}
    hand_over(folder / PLAN, plan._asdict() | {"settings": stated})
    return folder


def hand_over(file: Path, value: object) -> None:
    """What one task tells the next. It appears whole, but a crash may lose it with its build."""
    partial = file.with_suffix(".new")
    partial.touch(mode=0o600)
    partial.write_text(json.dumps(value), encoding="utf-8")
    partial.replace(file)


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
