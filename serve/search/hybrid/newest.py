"""A search with filters and no words: what passes them, the newest first."""

from collections.abc import Iterator, Sequence
from heapq import merge

from fieldvault.schemas.kinds import PASSAGE, Kind
from fieldvault.schemas.kinds.notes import DAY
from fieldvault.serve.history.runs import newest_runs
from fieldvault.serve.search.hybrid.fusion import Hit, Search


def newest_first(searches: Sequence[Search]) -> Iterator[Hit]:
    """Yield commands by their latest run and notes by their date, the undated last."""
    streams = []
    for search in searches:
        in_notes = [kind for kind in search.kinds if kind.in_notes]
        listed = [PASSAGE] if PASSAGE in in_notes else in_notes
        streams += [_runs(search), *(_in_notes(search, kind) for kind in listed)]
    seen = set()
    for _, hit in merge(*streams, key=lambda dated: -dated[0]):
        if hit.text_key not in seen:
            seen.add(hit.text_key)
            yield hit


def _runs(search: Search) -> Iterator[tuple[int, Hit]]:
    for run in newest_runs(search.snapshot, search.scope):
        yield run.time, Hit(0.0, run.id, run.kind.name, run.row, 0, run.text_key, None, 0, search)


def _in_notes(search: Search, kind: Kind) -> Iterator[tuple[int, Hit]]:
    """Yield a kind's hits with their dates. Of passages, only a note's first stands for it."""
    where = search.scope.where(search.snapshot, kind)
    select = kind.select(
        f"coalesce(unixepoch({DAY}), 0)", "t.id", "t.row", "t.document", "text_key"
    )
    first = " AND t.position = 0" * (kind is PASSAGE)
    sql = f"{select} WHERE ({where.sql}){first} ORDER BY 1 DESC, d.path, d.id, t.start"
    for time, id_, *place in search.snapshot.db.execute(sql, where.values):
        yield time, Hit(0.0, id_, kind.name, place[0], place[1], place[2], None, 0, search)
