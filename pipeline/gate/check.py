"""What a check is given, and what it returns."""

import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import apsw

from fieldvault.core.errors import VaultError
from fieldvault.pipeline.dag.plan import Plan
from fieldvault.serve.snapshot import Snapshot


class Verdict(NamedTuple):
    passed: bool
    summary: str
    hint: str = ""  # what to do, if it failed
    details: dict[str, Any] = {}  # noqa: RUF012


class Trial:
    def __init__(self, plan: Plan, folder: Path) -> None:
        self.plan = plan
        self.candidate = Snapshot(folder, plan.store)
        self.current: Snapshot | None = None
        with suppress(VaultError, apsw.Error):  # a broken one must not block its replacement
            if plan.current:
                self.current = Snapshot(plan.store.snapshots / plan.current, plan.store)

    @cached_property
    def added_rows(self) -> list[int]:
        """The documents that this build wrote. The rest passed the gate with the base."""
        identities = json.dumps([item.identity for item in self.plan.added])
        query = "SELECT row FROM documents WHERE identity IN (SELECT value FROM json_each(?))"
        return [row for (row,) in self.candidate.db.execute(query, (identities,))]

    def close(self) -> None:
        """Windows cannot rename a folder while a file in it is open."""
        self.candidate.close()
        if self.current:
            self.current.close()
