"""The plan of one build: candidate = base - removed + added. Each task reads it from its folder."""

import json
import shutil
import zlib
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from fieldvault.core.durable import write_json
from fieldvault.core.ids import digest
from fieldvault.pipeline.embed.model import FEW
from fieldvault.pipeline.sources.inputs import Input
from fieldvault.pipeline.store.promotion import Current
from fieldvault.schemas.records import Reading
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import NOTES, Store, part_file, vectors_of
from fieldvault.serve.snapshot import Snapshot, is_intact

PLAN = "plan.json"
_BATCH_BYTES = 1_000_000  # small, so that the loader starts early and ends soon after the parsers
_DOCUMENT_OVERHEAD_BYTES = 2_000  # a tiny note costs about as much as this much text
_MOST_BATCHES = 64  # under luigid each is a task, and its scheduling is quadratic
# Deleting from a full-text index costs what adding does, so past this share it is built anew.
_MOST_REMOVED = 0.4
_FEW_REMOVED = 10

Embedded = Literal["some", "all"] | None  # what was put in the vector cache just before a build


class Target(NamedTuple):
    """The digests that decide a snapshot's answers."""

    recipe: str
    digests: dict[str, str]  # of each part that holds anything, and always of the notes
    model: str | None

    @classmethod
    def of(
        cls, recipe: str, inputs: list[Input], kept: dict[str, str], model: str | None
    ) -> "Target":
        notes = digest(*(item.identity for item in inputs))
        return cls(recipe, {NOTES: notes} | {part: of for part, of in kept.items() if of}, model)

    @property
    def content(self) -> str:
        return digest(self.recipe, *sorted(self.digests.items()))

    def revision(self, *gaps: str) -> str:
        """Return the revision. `gaps` are digests of the texts that have no vector yet."""
        return digest(self.content, self.model, *gaps)


class Plan(NamedTuple):
    """Each part is linked to the current snapshot's, or changed from a copy of that, or new."""

    settings: Settings
    current: str | None  # the snapshot that the gate compares with
    target: Target
    bases: Sequence[str] = ()  # the parts of `current` that the candidate may start from
    linked: Sequence[str] = ()  # those of them that need no change
    removed: Sequence[str] = ()  # identities of documents
    batches: Mapping[str, list[Input]] = {}  # the added ones, by the digest that names the Parquet
    carried_problems: Sequence[dict[str, Any]] = ()
    embed_at_most: int | None = 0  # texts that the user may be kept waiting for
    keeps_vectors: bool = False  # whether some vectors are better than none
    losses: Mapping[str, dict[str, int]] = {}  # what each source has lost, for the gate
    waived: Sequence[str] = ()  # checks left out
    workers: int = 1

    @property
    def store(self) -> Store:
        return self.settings.store

    @property
    def current_folder(self) -> Path:
        return self.store.snapshots / str(self.current)

    @property
    def incremental(self) -> bool:
        return NOTES in self.bases

    @property
    def changed(self) -> list[str]:
        return [part for part in self.target.digests if part not in self.linked]

    def base(self, part: str) -> Path | None:
        return part_file(self.current_folder, part) if part in self.bases else None

    def parquet(self, batch: str) -> Path:
        return self.store.cache / "parsed" / f"{batch}.parquet"

    @property
    def added(self) -> list[Input]:
        return [item for batch in self.batches.values() for item in batch]


def make_plan(
    settings: Settings,
    current: Current | None,
    inputs: list[Input],
    target: Target,
    *,
    anew: Collection[str],
    embedded: Embedded = None,
) -> Plan:
    """Return the least work that turns the current snapshot into the target.

    The parts in `anew` start from nothing, as does one whose file is damaged: a copy would carry
    the damage on, under a new checksum.
    """
    manifest = current.manifest if current else {}
    folder = settings.store.snapshots / (current.name if current else "")
    parts = manifest.get("parts", {}) if manifest.get("recipe") == target.recipe else {}
    bases, linked = [], []

    def take(part: str, is_unchanged: bool) -> None:
        if is_unchanged or is_intact(part_file(folder, part), parts[part]):
            bases.append(part)
            linked.extend([part] if is_unchanged else [])

    for part, wanted in target.digests.items():
        if part in parts and part not in anew:
            take(part, manifest["digests"][part] == wanted)
    identities = {item.identity for item in inputs}
    held = identities if NOTES in linked else _identities(folder) if NOTES in bases else set()
    if len(held - identities) > max(_FEW_REMOVED, len(held) * _MOST_REMOVED):
        bases.remove(NOTES)
        held = set()
    for part in [*bases] if target.model and manifest.get("model") == target.model else []:
        has_gaps = "gaps" in parts[vectors_of(part)]
        take(vectors_of(part), part in linked and not (has_gaps and embedded))
    is_quick = bool(manifest.get("model") and settings.values["embedding.enabled"])
    unchanged = held & identities
    return Plan(
        settings,
        current.name if current else None,
        target,
        bases,
        linked,
        removed=sorted(held - identities),
        batches=in_batches([item for item in inputs if item.identity not in held], target.recipe),
        carried_problems=[p for p in manifest.get("problems", ()) if p["identity"] in unchanged],
        embed_at_most=None if embedded == "all" else FEW if is_quick else 0,
        keeps_vectors=bool(embedded or manifest.get("model")),
    )


def _identities(folder: Path) -> set[str]:
    with closing(Snapshot(folder)) as snapshot:
        return {identity for (identity,) in snapshot.db.execute("SELECT identity FROM documents")}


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


def keys_file(folder: Path, part: str) -> Path:
    """Return where a build lists the rows that it wrote, in a part that it changed from a copy."""
    return folder / f"{part}-written.json"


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
