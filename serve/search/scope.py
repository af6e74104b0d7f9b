"""What a request may return. Filters run inside the search, so they apply before the cut.

Each kind declares the filters that it has (`schemas.kinds`), and a kind that lacks one of those
given is not searched. A filter needs a line here only if its value is more than text.
"""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple
from unicodedata import normalize

from fieldvault.core.dates import parse_period
from fieldvault.core.errors import BadInput
from fieldvault.schemas.kinds import KINDS, Kind
from fieldvault.schemas.kinds.notes import DAY, NOTE_FILTERS
from fieldvault.serve.snapshot import Snapshot


class Where(NamedTuple):
    sql: str  # with a `?` for each value
    values: tuple[str | int | float, ...] = ()


EVERYTHING = Where("1")
STALE_WEIGHT = 0.7  # multiplies the score of a stale note
_DATES = ("after", "before")


def all_of(*conditions: Where | None) -> Where:
    given = [where for where in conditions if where and where != EVERYTHING]
    return Where(
        " AND ".join(f"({where.sql})" for where in given) or EVERYTHING.sql,
        tuple(value for where in given for value in where.values),
    )


def rows_in(snapshot: Snapshot, where: Where, table: str = "documents d") -> set[int]:
    rows = snapshot.db.execute(f"SELECT row FROM {table} WHERE {where.sql}", where.values)
    return {row for (row,) in rows}


def statuses(snapshot: Snapshot) -> Mapping[int, str]:
    """Return the notes that are deprecated or stale, by row: no other status affects a search."""
    sql = "SELECT row, status FROM documents WHERE status IN ('deprecated', 'stale')"
    return dict(snapshot.db.execute(sql))


def _folder(written: str) -> str:
    """Return a folder in both of Unicode's forms, since macOS and Linux spell it differently."""
    folder = "/".join(PurePosixPath(written.replace("\\", "/").strip("/")).parts)
    return folder and json.dumps([folder, normalize("NFC", folder), normalize("NFD", folder)])


def _cwd(written: str) -> str:
    """Each way in which a shell may have written the folder: as given, and with links resolved."""
    if "\0" in written:
        raise BadInput("`cwd` is not a folder's name.")
    given = os.path.expanduser(written)
    is_windows = PureWindowsPath(given).drive  # history may come from another machine
    forms = [given] if is_windows else [os.path.abspath(given), os.path.realpath(given)]
    folders = (form.replace("\\", "/").rstrip("/") + "/" for form in forms)
    return json.dumps(sorted({normalize(way, one) for one in folders for way in ("NFC", "NFD")}))


def _tags(tags: str | Iterable[str]) -> list[str]:
    return sorted({tag.strip().lstrip("#") for tag in ([tags] if isinstance(tags, str) else tags)})


def _pairs(written: Iterable[str]) -> str:
    pairs = [[side.strip() for side in pair.split("=", 1)] for pair in written]
    if not all(len(pair) == 2 and all(pair) for pair in pairs):
        raise BadInput("`where` takes a front matter key and its value, as in host=db1.")
    return json.dumps(sorted(pairs))


def _name(written: str) -> str:
    return written.strip().lower()


_VALUES: dict[str, Callable[[Any], str]] = {
    "folder": _folder,
    "tags": lambda tags: json.dumps(_tags(map(str.lower, tags))),  # all of them, in any case
    "writeup_tags": lambda tags: _VALUES["tags"](tags),
    "tag": lambda tags: json.dumps(_tags(tags)),  # any of them, as written
    "after": lambda written: parse_period(written, "after").first.isoformat(),
    "before": lambda written: parse_period(written, "before").last.isoformat(),
    "where": _pairs,
    "cwd": _cwd,
    "runner": _name,
    "tool": _name,
    "tool_part": _name,
    "library": str.strip,
}


class Scope:
    """Filters, joined by AND. One that is None or empty is not applied."""

    def __init__(
        self, kinds: Iterable[str] | None = None, include_deprecated: bool = True, **filters: Any
    ) -> None:
        values = ((name, _VALUES.get(name, str)(given)) for name, given in filters.items() if given)
        self.filters = {name: value for name, value in values if value}
        self.include_deprecated = include_deprecated
        self.is_filtered = bool(self.filters or kinds)
        self.asked_for = [kind for kind in KINDS.values() if kind.name in (kinds or KINDS)]
        self.kinds = [
            kind
            for kind in self.asked_for
            if self.filters.keys()
            <= {*kind.filters, *(NOTE_FILTERS if kind.in_notes else kind.run_filters)}
        ]

    @property
    def key(self) -> object:
        """All that the scope decides, for a cursor to be bound to."""
        return [kind.name for kind in self.kinds], self.filters, self.include_deprecated

    @property
    def notes(self) -> Where:
        """The condition on `documents d`."""
        current = None if self.include_deprecated else Where("d.status != 'deprecated'")
        return all_of(self.conditions(NOTE_FILTERS), current)

    def own(self, kind: Kind) -> Where:
        """Return the condition on a kind's table, `t`, from the filters on its rows and runs."""
        conditions = [self.conditions(kind.filters)]
        if (run := self.conditions(kind.run_filters)) != EVERYTHING:
            sql = f"EXISTS (SELECT 1 FROM {kind.runs} r WHERE r.command = t.row AND {run.sql})"
            conditions.append(Where(sql, run.values))
        return all_of(*conditions)

    def where(self, snapshot: Snapshot, kind: Kind) -> Where:
        """Return the whole condition on a kind's table, `t`: its own, and that on its notes."""
        conditions = [self.own(kind)]
        if kind.in_notes and (notes := self.conditions(NOTE_FILTERS)) != EVERYTHING:
            sql = f"t.document IN (SELECT d.row FROM documents d WHERE {notes.sql})"
            conditions.append(Where(sql, notes.values))
        if kind.in_notes and (hidden := self.hidden(snapshot)):
            sql = "t.document NOT IN (SELECT value FROM json_each(?))"
            conditions.append(Where(sql, (json.dumps(hidden),)))
        return all_of(*conditions)

    def hidden(self, snapshot: Snapshot) -> list[int]:
        """Return the rows of the deprecated notes that are left out. Listing the few is quick."""
        known = {} if self.include_deprecated else snapshot.derived(statuses)
        return [row for row, status in known.items() if status == "deprecated"]

    def undated(self, snapshot: Snapshot) -> int:
        """Count the notes left out only because a date was asked for and they have none."""
        if self.filters.keys().isdisjoint(_DATES) or not any(kind.in_notes for kind in self.kinds):
            return 0
        others = {name: sql for name, sql in NOTE_FILTERS.items() if name not in _DATES}
        rows = rows_in(snapshot, all_of(Where(f"{DAY} IS NULL"), self.conditions(others)))
        return len(rows.difference(self.hidden(snapshot)))

    def conditions(self, declared: Mapping[str, str]) -> Where:
        """Return the condition that the filters given make of those declared."""
        given = (
            (declared[name], value) for name, value in self.filters.items() if name in declared
        )
        return all_of(*(Where(sql, (value,) * sql.count("?")) for sql, value in given))
