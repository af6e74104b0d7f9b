"""The checks that a candidate must pass. Each module's `check(candidate)` returns a Verdict."""

from contextlib import closing, suppress
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import apsw

from fieldvault.core.errors import VaultError
from fieldvault.pipeline.dag.plan import Plan, keys_file
from fieldvault.schemas.store import read_json
from fieldvault.serve.snapshot import Snapshot

CHECKS = ("integrity", "secrets", "shrink", "retrieval", "tests")
SHARDED = ("secrets",)  # slow enough for the workers to share
NEVER_FORCED = ("integrity", "secrets")
FORCE = "To serve it all the same, run `vault snapshot promote --force`."


class Verdict(NamedTuple):
    passed: bool
    summary: str
    hint: str = ""  # what to do, if it failed
    details: dict[str, Any] = {}  # noqa: RUF012


class Candidate(Snapshot):
    """A snapshot under test, with its plan and the snapshot that it would replace."""

    def __init__(self, plan: Plan, folder: Path, shard: int) -> None:
        super().__init__(folder, plan.store)
        self.plan = plan
        self.share = slice(shard, None, plan.workers)  # of the rows, for a sharded check
        self.current: Snapshot | None = None
        with suppress(VaultError, apsw.Error):  # a broken one must not block its replacement
            if plan.current:
                self.current = Snapshot(plan.current_folder, plan.store)

    @cached_property
    def written(self) -> dict[str, dict[str, list[Any]] | None]:
        """For each part that the build wrote, the keys of its new rows, or None if all are new."""
        built = self.manifest["parts"].keys() - self.plan.linked
        return {
            part: read_json(keys_file(self.folder.parent, part), None) for part in sorted(built)
        }

    @property
    def new_parts(self) -> list[str]:
        return [part for part, keys in self.written.items() if keys is None]

    def close(self) -> None:
        super().close()  # Windows cannot rename a folder while a file in it is open
        if self.current:
            self.current.close()


def run_check(name: str, plan: Plan, folder: Path, shard: int) -> dict[str, Any]:
    """Return that check's entry for the manifest's `gate`."""
    try:
        with closing(Candidate(plan, folder, shard)) as candidate:
            verdict: Verdict = import_module(f"{__name__}.{name}").check(candidate)
    except apsw.Error as error:
        verdict = Verdict(False, f"The database cannot be read: {error}.", "Use --rebuild.")
    return {"check": name, **verdict._asdict()}
