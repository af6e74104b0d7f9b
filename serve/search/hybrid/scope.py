"""What a search may return. Both rankings apply it before they cut."""

import json
from collections.abc import Mapping
from datetime import UTC, date, datetime, time
from typing import TYPE_CHECKING, NamedTuple

from fieldvault.core.errors import BadInput
from fieldvault.schemas.vectors import KINDS
from fieldvault.serve.search.keyword import EVERYTHING, Where, all_of, in_documents
from fieldvault.serve.search.keyword.filters import tagged
from fieldvault.serve.snapshot import Snapshot

if TYPE_CHECKING:
    from fieldvault.serve.search.semantic.index import Similarities


def statuses(snapshot: Snapshot) -> Mapping[int, str]:
    """By document row, for the two statuses that affect ranking."""
    return dict(
        snapshot.db.execute(
            "SELECT row, status FROM documents WHERE status IN ('deprecated', 'stale')"
        )
    )


def day(name: str, text: str | None) -> str | None:
    try:
        return date.fromisoformat(text.strip()).isoformat() if text else None
    except ValueError:
        raise BadInput(f"`{name}` must be a day, such as 2025-03-31.") from None


class Scope(NamedTuple):
    kinds: tuple[str, ...] = KINDS
    tags: tuple[str, ...] = ()
    folder: str = ""
    after: str | None = None
    before: str | None = None
    include_deprecated: bool = False

    @property
    def searched_kinds(self) -> list[str]:
        """History has neither tags nor folders."""
        notes_only = bool(self.tags or self.folder)
        return [k for k in KINDS if k in self.kinds and not (k == "history" and notes_only)]

    def where(self, snapshot: Snapshot, kind: str) -> Where:
        if kind == "history":
            return self._history
        dropped = self._dropped(snapshot)
        current = Where(
            "t.document NOT IN (SELECT value FROM json_each(?))", (json.dumps(dropped),)
        )
        return all_of(in_documents(self._documents), current if dropped else None)

    def restrict(self, snapshot: Snapshot, near: "Similarities") -> None:
        def rows(table: str, where: Where) -> list[int]:
            sql = f"SELECT row FROM {table} WHERE {where.sql}"
            return [row for (row,) in snapshot.db.execute(sql, where.values)]

        near.keep_kinds(self.searched_kinds)
        if self._documents != EVERYTHING:
            near.keep_documents(rows("documents d", self._documents))
        if self._history != EVERYTHING:
            near.keep_history(rows("history t", self._history))
        if dropped := self._dropped(snapshot):
            near.drop_documents(dropped)

    def _dropped(self, snapshot: Snapshot) -> list[int]:
        if self.include_deprecated:
            return []
        return [row for row, status in snapshot.derived(statuses).items() if status == "deprecated"]

    @property
    def _documents(self) -> Where:
        under = Where("instr(d.path, ?) = 1", (f"{self.folder}/",))
        return all_of(
            tagged(self.tags),
            under if self.folder else None,
            # `date` is null for whatever is not a date, so undated notes drop out.
            Where("date(substr(d.date, 1, 10)) >= ?", (self.after,)) if self.after else None,
            Where("date(substr(d.date, 1, 10)) <= ?", (self.before,)) if self.before else None,
        )

    @property
    def _history(self) -> Where:
        def seconds(day: str, moment: time) -> tuple[float]:
            return (datetime.combine(date.fromisoformat(day), moment, UTC).timestamp(),)

        return all_of(
            Where("t.last_seen >= ?", seconds(self.after, time.min)) if self.after else None,
            Where("t.first_seen <= ?", seconds(self.before, time.max)) if self.before else None,
        )
