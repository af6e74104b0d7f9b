"""The DAG. A task only connects things; a plain function does its work.

Every output appears by a rename, in a folder that is named by the plan's content.
"""

import math
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from fieldvault.core.durable import write_json
from fieldvault.pipeline import gate
from fieldvault.pipeline.dag.plan import Plan, read_plan
from fieldvault.pipeline.dag.scheduler import Task, luigi, progress_bar
from fieldvault.pipeline.embed import stage
from fieldvault.pipeline.load import manifest, parts, vectors
from fieldvault.pipeline.parse.batch import parse_batch
from fieldvault.schemas.store import MANIFEST, NOTES, part_file, read_json
from fieldvault.serve.snapshot import Snapshot

CANDIDATE = "candidate"  # the folder that becomes the snapshot
_MOST_LINKS = 4  # each copies the database, and adds a segment to its full-text indexes


class Step(Task):
    @cached_property
    def plan(self) -> Plan:
        return read_plan(self.folder)

    @property
    def file(self) -> Path:
        return Path(self.folder, f"{self.task_id}.json")

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget(self.file)


class Parse(Step):
    """Redact and parse batches of notes, each into one Parquet file."""

    stage = "parsing"
    batches = luigi.ListParameter()  # several, for a task's process compiles its patterns anew

    def output(self) -> list[luigi.LocalTarget]:
        return [luigi.LocalTarget(self.plan.parquet(batch)) for batch in self.batches]

    def run(self) -> None:
        for batch in self.batches:
            if not self.plan.parquet(batch).exists():
                parse_batch(self.plan, batch)


class LoadNotes(Step):
    """Add some batches to the database of the link before.

    SQLite has one writer, so a full build loads in a chain, which runs beside the parsers.
    """

    stage = "loading"
    part = NOTES
    link = luigi.IntParameter()

    @property
    def priority(self) -> int:
        return _MOST_LINKS - int(self.link)

    @property
    def file(self) -> Path:
        return Path(self.folder, f"notes-{self.link}.db")

    @property
    def batches(self) -> list[str]:
        each = len(self.plan.batches) / _links(self.plan)
        return [*self.plan.batches][round(self.link * each) : round((self.link + 1) * each)]

    def requires(self) -> list[Step]:
        shares = min(self.plan.workers, len(self.batches))
        parsers = [Parse(self.folder, self.batches[share::shares]) for share in range(shares)]
        return [*parsers, *([LoadNotes(self.folder, self.link - 1)] if self.link else [])]

    def run(self) -> None:
        before = LoadNotes(self.folder, self.link - 1).file if self.link else self.plan.base(NOTES)
        parts.load_notes(self.plan, before, self.batches, self.file)


def _links(plan: Plan) -> int:
    return 1 if plan.incremental else min(_MOST_LINKS, len(plan.batches) or 1)


class Export(Step):
    """Write as Parquet what one sort of kept data has that its part lacks."""

    stage = "reading kept data"
    part = luigi.Parameter()

    @property
    def parquet(self) -> Path:
        return Path(self.folder, f"{self.part}.parquet")

    def run(self) -> None:
        write_json(self.file, parts.export(self.plan, self.part, self.parquet))


class LoadKept(Step):
    """Apply an export to a copy of its part."""

    stage = "loading"
    part = luigi.Parameter()

    @property
    def file(self) -> Path:
        return part_file(self.folder, self.part)

    def requires(self) -> list[Export]:
        return [Export(self.folder, self.part)]

    def run(self) -> None:
        (export,) = self.requires()
        base = None if read_json(export.file, False) else self.plan.base(self.part)
        parts.load_kept(self.plan, self.part, base, export.parquet, self.file)


def _loads(step: Step) -> list[Step]:
    """Return the task that ends the loading of each changed part."""
    return [
        LoadNotes(step.folder, _links(step.plan) - 1)
        if part == NOTES
        else LoadKept(step.folder, part)
        for part in step.plan.changed
    ]


def _loaded(step: Step) -> dict[str, Path]:
    return {load.part: load.file for load in _loads(step)}


class LoadVectors(Step):
    """Give each changed part the vectors that the cache has, or that take only a moment."""

    stage = "adding vectors"

    def requires(self) -> list[Step]:
        return _loads(self)

    def run(self) -> None:
        write_json(self.file, vectors.load_vectors(self.plan, _loaded(self), self.folder))


class Assemble(Step):
    """Link the new parts and the unchanged ones into the candidate, and write its manifest."""

    stage = "loading"

    @property
    def file(self) -> Path:
        return Path(self.folder, CANDIDATE, MANIFEST)

    def requires(self) -> list[Step]:
        return [*_loads(self), *([LoadVectors(self.folder)] if self.plan.target.model else [])]

    def run(self) -> None:
        embedded = read_json(LoadVectors(self.folder).file, {})
        files = _loaded(self) | {part: part_file(self.folder, part) for part in embedded}
        write_json(self.file, manifest.assemble(self.plan, files, embedded, self.file.parent))


class Check(Step):
    """Run one check of the gate. One that rejects has done its work: the verdict is its output."""

    stage = "checking"
    name = luigi.ChoiceParameter(choices=gate.CHECKS)
    shard = luigi.IntParameter(default=0)

    @property
    def priority(self) -> int:
        return int(self.name in gate.SHARDED)

    def requires(self) -> list[Step]:
        return [Assemble(self.folder)]

    def run(self) -> None:
        candidate = Path(self.folder, CANDIDATE)
        write_json(self.file, gate.run_check(self.name, self.plan, candidate, self.shard))


class Judge(Step):
    """Gather the verdicts. A sharded check fails if any of its shards does."""

    stage = "checking"

    def requires(self) -> list[Check]:
        return [
            Check(self.folder, name, shard)
            for name in gate.CHECKS
            if name not in self.plan.waived
            for shard in range(self.plan.workers if name in gate.SHARDED else 1)
        ]

    def run(self) -> None:
        verdicts = (read_json(check.file, None) for check in self.requires())
        by_check = groupby(verdicts, itemgetter("check"))
        write_json(self.file, [min(shards, key=itemgetter("passed")) for _, shards in by_check])


class Embed(Step):
    """Put a shard of a snapshot's texts in the vector cache, and say whether all were done."""

    stage = "embedding"
    shard = luigi.IntParameter()
    shards = luigi.IntParameter()
    seconds = luigi.FloatParameter(default=math.inf)

    def run(self) -> None:
        settings = self.plan.settings
        db = Snapshot(self.plan.current_folder).db
        share = stage.shard(stage.pending(db, settings), self.shard, self.shards)
        with progress_bar("Embedding", len(share), "text") as advance:
            is_done = stage.embed(share, settings, seconds=self.seconds, progress=advance)
        write_json(self.file, is_done)


class EmbedBacklog(Step):
    """Spend some time on the vectors of a snapshot's old history and conversations."""

    stage = "embedding"

    def run(self) -> None:
        settings = self.plan.settings
        db = Snapshot(self.plan.current_folder).db
        seconds = settings.values["embedding.backlog_seconds"]
        write_json(self.file, stage.embed(stage.backlog(db, settings), settings, seconds=seconds))
