"""The DAG. A task only connects things; a plain function does its work.

Every output appears by a rename, in a folder that is named by the plan's content.
"""

from functools import cached_property
from pathlib import Path

from fieldvault.core.durable import write_json
from fieldvault.pipeline import embed, gate
from fieldvault.pipeline.dag.plan import Plan, read_plan
from fieldvault.pipeline.dag.scheduler import Task, luigi, progress_bar
from fieldvault.pipeline.load import candidate
from fieldvault.pipeline.parse.batch import parse_batch
from fieldvault.schemas.store import DATABASE, MANIFEST, PARTS, read_json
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
    link = luigi.IntParameter()

    @classmethod
    def last(cls, step: Step) -> "LoadNotes":
        return cls(step.folder, _links(step.plan) - 1)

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
        start = self.plan.base and self.plan.base / DATABASE
        before = LoadNotes(self.folder, self.link - 1).file if self.link else start
        candidate.load_notes(self.plan, before, self.batches, self.file)


def _links(plan: Plan) -> int:
    return 1 if plan.incremental else min(_MOST_LINKS, len(plan.batches) or 1)


class Export(Step):
    """Write what is new in one sort of kept data as Parquet."""

    stage = "reading kept data"
    part = luigi.ChoiceParameter(choices=PARTS)

    @property
    def file(self) -> Path:
        return Path(self.folder, f"{self.part}.parquet")

    def run(self) -> None:
        candidate.export(self.plan, self.part, self.file)


class Finish(Step):
    """Add kept data and vectors, and describe the candidate in a manifest."""

    stage = "loading"

    @property
    def file(self) -> Path:
        return Path(self.folder, CANDIDATE, MANIFEST)

    def requires(self) -> list[Step]:
        exports = [Export(self.folder, part) for part in candidate.changed_parts(self.plan)]
        return [LoadNotes.last(self), *exports]

    def run(self) -> None:
        notes, *exports = self.requires()
        kept = {export.part: export.file for export in exports}
        database = self.file.with_name(DATABASE)
        write_json(self.file, candidate.finish(self.plan, notes.file, kept, database))


class Check(Step):
    """Run one check of the gate. One that rejects has done its work: the verdict is its output."""

    stage = "checking"
    name = luigi.ChoiceParameter(choices=gate.CHECKS)

    def requires(self) -> list[Step]:
        return [Finish(self.folder)]

    def run(self) -> None:
        write_json(self.file, gate.run_check(self.name, self.plan, Path(self.folder, CANDIDATE)))


class Judge(Step):
    """Gather the verdicts."""

    stage = "checking"

    def requires(self) -> list[Check]:
        return [Check(self.folder, name) for name in gate.CHECKS if name not in self.plan.waived]

    def run(self) -> None:
        write_json(self.file, [read_json(check.file, None) for check in self.requires()])


class Embed(Step):
    """Put a shard of a keyword snapshot's texts in the vector cache, for the build that follows."""

    stage = "embedding"
    shard = luigi.IntParameter()
    shards = luigi.IntParameter()

    def run(self) -> None:
        plan = self.plan
        snapshot = Snapshot(plan.store.snapshots / str(plan.current))
        share = embed.shard(embed.pending(snapshot.db, plan.settings), self.shard, self.shards)
        with progress_bar("Embedding", len(share), "text") as advance:
            embed.embed(share, plan.settings, progress=advance)
        write_json(self.file, len(share))
