"""The page that every search returns: its budget, its flags and its cursor."""

import json
import re
from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar
from zlib import crc32

from fieldvault.core.errors import BadInput
from fieldvault.serve.search.keyword import Match, Ranking
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault

T = TypeVar("T")
Record = dict[str, Any]

FIELD_CHARS = 2000
LISTING_CHARS = 12000
_TEXT_FIELDS = ("raw_command", "code_preview", "content", "sanitized_command", "snippet")
_CLIPPED_FIELDS = (*_TEXT_FIELDS, "purpose", "template")
_serialised = json.JSONEncoder(ensure_ascii=False).encode


class Cursor(NamedTuple):
    """A place in a ranking, from which any process can go on. `question` decides the order."""

    revisions: tuple[str, ...]  # the `view` of each snapshot that was searched
    position: int

    def encode(self, question: object) -> str:
        revisions = "-".join(self.revisions)
        body = f"c1.{revisions}.{_checksum(question)}.{self.position:x}"
        return f"{body}.{_checksum(body)}"

    @classmethod
    def decode(cls, text: str, question: object) -> "Cursor":
        parts = re.fullmatch(r"(c1\.([\w-]+)\.(\w{8})\.([0-9a-f]{1,12}))\.(\w{8})", text)
        if not parts or parts[5] != _checksum(parts[1]):
            raise BadInput("The cursor is malformed.", "Pass `next_cursor` exactly as it came.")
        if parts[3] != _checksum(question):
            raise BadInput(
                "The cursor belongs to another query.",
                "Repeat the query and filters that it came with, or search again without it.",
            )
        return cls(tuple(parts[2].split("-")), int(parts[4], 16))


def _checksum(value: object) -> str:
    return f"{crc32(json.dumps(value, sort_keys=True).encode()):08x}"


class Filled(NamedTuple):
    """As many records as the limit and the budget allow."""

    records: list[Record]
    next_position: int | None
    ran_out: bool  # of budget
    clipped: bool


def fill(
    items: Iterable[tuple[int, T]], render: Callable[[T], Record], limit: int, max_chars: int
) -> Filled:
    """Render items, each given with its position, until the limit or the budget is reached."""
    records: list[Record] = []
    room, clipped = max_chars, False
    for position, item in items:
        if len(records) == limit:
            return Filled(records, position, False, clipped)
        record = render(item)
        was_cut = _clip(record)
        size = len(_serialised(record))
        if size > room and records:
            return Filled(records, position, True, clipped)
        if size > room and "reference" in record:
            record, was_cut = _stand_in(record, room), True
            size = len(_serialised(record))
        records.append(record)
        room -= size
        clipped |= was_cut
    return Filled(records, None, False, clipped)


def hit(kind: str, record: Record) -> Record:
    return {"kind": kind, **record, "truncated": False}


def _clip(record: Record) -> bool:
    long = [name for name in _CLIPPED_FIELDS if len(record.get(name) or "") > FIELD_CHARS]
    if long:
        record.update({name: record[name][:FIELD_CHARS] for name in long}, truncated=True)
    return bool(long)


def _stand_in(record: Record, room: int) -> Record:
    """A reference to the record, with its place and the start of its text as far as they fit."""
    stand_in = {
        "kind": "reference",
        "reference": record["reference"],
        "id": record.get("id"),
        "truncated": True,
        "notice": "Too large for max_chars: read it with read_context.",
    }
    placed = stand_in | {key: record[key] for key in ("path", "line") if key in record}
    text = next((record[name] for name in _TEXT_FIELDS if record.get(name)), "")

    def with_preview(length: int) -> Record:
        return placed | {"preview": text[:length]}

    fitting = bisect(range(len(text) + 1), room, key=lambda n: len(_serialised(with_preview(n))))
    return with_preview(fitting - 1) if fitting else stand_in


def envelope(filled: Filled, next_cursor: str | None, revision: str, **stated: Any) -> Record:
    """Return the page around these records. `stated` replaces its defaults, or adds keys."""
    return {
        "results": filled.records,
        "query": "",
        "match_mode": "filtered",
        "unmatched_terms": [],
        "unmatched_query_terms": [],
        "unmatched_required_terms": [],
        "next_cursor": next_cursor,
        "has_more": next_cursor is not None,
        "truncated": filled.ran_out or filled.clipped,
        "records_clipped": filled.clipped,
        "notice": None,
        "revision": revision,
    } | stated


class Pager:
    """One page of one question, from the snapshot in which its first page was found."""

    def __init__(
        self,
        vault: Vault,
        question: object,
        cursor: str | None,
        opened: Callable[[Vault, str | None], Snapshot] = Vault.snapshot,
    ) -> None:
        self._question = question
        resumed = None if cursor is None else Cursor.decode(cursor, question)
        self.snapshot = opened(vault, resumed.revisions[0] if resumed else None)
        self.start = resumed.position if resumed else 0

    def page(self, filled: Filled, **stated: Any) -> Record:
        views, position = (self.snapshot.view,), filled.next_position
        cursor = None if position is None else Cursor(views, position).encode(self._question)
        return envelope(filled, cursor, self.snapshot.revision, **stated)

    def ranked_page(
        self,
        ranking: Ranking,
        render: Callable[[Match], Record],
        limit: int,
        max_chars: int,
        notice: str | None = None,
        **stated: Any,
    ) -> Record:
        matches = ((match.position, match) for match in ranking.matches(self.start))
        return self.page(
            fill(matches, render, limit, max_chars), **describe(ranking, notice), **stated
        )


def describe(ranking: Ranking, notice: str | None = None) -> Record:
    """The envelope's account of how a query was understood."""
    meant = ranking.did_you_mean()
    notices = (
        f"Did you mean: {meant}?" if meant else None,
        "Nothing holds every word, so any word matches." if ranking.mode == "any_terms" else None,
        notice,
    )
    return {
        "query": ranking.query,
        "match_mode": ranking.mode,
        "notice": " ".join(filter(None, notices)) or None,
        "did_you_mean": meant,
    }


def listing_page(
    snapshot: Snapshot, records: Sequence[Record], limit: int, cursor: str | None
) -> Record:
    """Return a page of a listing, whose cursor is a plain offset."""
    if cursor and not re.fullmatch(r"[0-9]{1,18}", cursor):
        raise BadInput("A listing's cursor is a whole number, such as 25.")
    start = int(cursor or 0)
    filled = fill(enumerate(records[start:], start), dict, limit, LISTING_CHARS)
    position = filled.next_position
    return envelope(filled, None if position is None else str(position), snapshot.revision)
