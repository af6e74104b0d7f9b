"""The DAG. A task only connects things; a plain function does its work.

ParseShare* -> ParseAll -> LoadRows -> FinishCandidate -> Check* -> Judge
ScanParsed runs beside LoadRows, and spares the check for secrets most of its reading.
EmbedShard* fills the vector cache between a keyword snapshot and the build that adds vectors.
"""

import math
import time
from collections.abc import Iterator
from pathlib import Path

from fieldvault.pipeline import embed, gate
from fieldvault.pipeline.dag.plan import Plan, hand_over, read_plan
from fieldvault.pipeline.dag.progress import progress_bar
from fieldvault.pipeline.dag.scheduler import Task, luigi
from fieldvault.pipeline.gate import secrets
from fieldvault.pipeline.load import candidate
from fieldvault.pipeline.parse.batch import parse_batch
from fieldvault.schemas.store import MANIFEST, read_json
from fieldvault.serve.snapshot import Snapshot

VERDICTS = "verdicts.json"
_POLL_SECONDS = 0.005


def _counted(label: str, batches: list[str]) -> Iterator[str]:
    with progress_bar(label, len(batches), "batch") as advance:
        for batch in batches:
            yield batch
            advance(1)


class Step(Task):
    @property
    def plan(self) -> Plan:
        return read_plan(self.folder)

    @property
    def file(self) -> Path:
        """Its existence says that the step is done, so it appears only by a rename."""
        raise NotImplementedError

    def output(self) -> luigi.LocalTarget:
        return luigi.LocalTarget(self.file)


class ParseShare(Step):
    """Every `shares`th batch, from number `share` on. Luigi gives each task a new process, which
    has to compile its patterns anew, so a build has one task for each worker."""

    stage = "parsing"
    share = luigi.IntParameter()
    shares = luigi.IntParameter()

    @property
    def batches(self) -> list[str]:
        return [*self.plan.batches][self.share :: self.shares]

    @property
    def roots(self) -> set[str]:
        """The source folders that a machine must have to run this task."""
        items = (item for batch in self.batches for item in self.plan.batches[batch])
        return {item.source for item in items if item.held_in == "file"}

    def output(self) -> list[luigi.LocalTarget]:
        return [luigi.LocalTarget(self.plan.parquet(batch)) for batch in self.batches]

    def run(self) -> None:
        missing = [batch for batch in self.batches if not self.plan.parquet(batch).exists()]
        # Beside other workers, the loader shows the progress of all.
        for batch in _counted("Parsing", missing) if self.plan.workers == 1 else missing:
            parse_batch(self.plan, batch)


class ParseAll(Step):
    stage = "parsing"

    @property
    def file(self) -> Path:
        return Path(self.folder, "parsed.json")

    def requires(self) -> list[ParseShare]:
        return self.dealt(min(self.plan.workers, len(self.plan.batches)))

    def batch_by_batch(self) -> list[ParseShare]:
        """For a central scheduler, whose workers come and go."""
        return self.dealt(len(self.plan.batches))

    def dealt(self, shares: int) -> list[ParseShare]:
        return [ParseShare(self.folder, share, shares) for share in range(shares)]

    def run(self) -> None:
        hand_over(self.file, True)


class LoadRows(Step):
    """SQLite has one writer, which makes this the longest task. So, given a process of its own,
    it starts beside the parsers and takes each batch as it appears."""

    stage = "loading"
    priority = math.inf

    @property
    def file(self) -> Path:
        return Path(self.folder, "loaded.json")

    def requires(self) -> list[Task]:
        return [] if self.plan.workers > 1 else [ParseAll(self.folder)]

    def run(self) -> None:
        candidate.load_rows(self.plan, self.folder, self._parsed_batches())
        hand_over(self.file, True)

    def _parsed_batches(self) -> Iterator[str]:
        everything = ParseAll(self.folder)
        for batch in _counted("Indexing", [*self.plan.batches]):
            while not (self.plan.parquet(batch).exists() or everything.complete()):
                time.sleep(_POLL_SECONDS)
            yield batch


class ScanParsed(Step):
    stage = "checking"

    @property
    def file(self) -> Path:
        return Path(self.folder, secrets.CLEAN_TEXTS)

    def requires(self) -> Task:
        return ParseAll(self.folder)

    def run(self) -> None:
        hand_over(self.file, secrets.clean_texts(self.plan))


class FinishCandidate(Step):
    stage = "adding vectors"

    @property
    def file(self) -> Path:
        return Path(self.folder, MANIFEST)

    def requires(self) -> list[Task]:
        return [ParseAll(self.folder), LoadRows(self.folder)]

    def run(self) -> None:
        hand_over(self.file, candidate.finish(self.plan, self.folder))


class Check(Step):
    """A check that rejects has still done its work: the verdict is its output."""

    stage = "checking"
    name = luigi.ChoiceParameter(choices=gate.CHECKS)

    @property
    def file(self) -> Path:
        return Path(self.folder, f"{self.name}.json")

    def requires(self) -> list[Task]:
        head_start = self.name == "secrets" and self.plan.workers > 1
        return [FinishCandidate(self.folder), *([ScanParsed(self.folder)] if head_start else [])]

    def run(self) -> None:
        hand_over(self.file, gate.run_check(self.name, self.plan, self.folder))


class Judge(Step):
    stage = "checking"

    @property
    def file(self) -> Path:
        return Path(self.folder, VERDICTS)

    def requires(self) -> list[Check]:
        return [Check(self.folder, name) for name in gate.CHECKS if name not in self.plan.waived]

    def run(self) -> None:
        hand_over(self.file, [read_json(check.file, None) for check in self.requires()])


class EmbedShard(Step):
    """A share of the texts in `plan.current` that have no vector in the cache."""

    stage = "embedding"
    shard = luigi.IntParameter()
    shards = luigi.IntParameter()

    @property
    def file(self) -> Path:
        return Path(self.folder, f"shard-{self.shard}.json")

    def run(self) -> None:
        plan = self.plan
        missing = embed.pending(
            Snapshot(plan.store.snapshots / str(plan.current)).db, plan.settings
        )
        share = embed.shard(missing, self.shard, self.shards)
        with progress_bar("Embedding", len(share), "text") as advance:
            embed.embed(share, plan.settings, progress=advance)
        hand_over(self.file, len(share))
