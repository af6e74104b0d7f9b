"""Where each conversation lies in a snapshot: in rows, and in time."""

from bisect import bisect_right
from datetime import UTC, datetime
from typing import NamedTuple

from fieldvault.serve.snapshot import Snapshot


class Span(NamedTuple):
    first: int  # row
    last: int
    id: int
    started: int
    ended: int


class Spans:
    """Every conversation's span. `snapshot.derived(Spans)` reads them once for a snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        query = "SELECT first_row, last_row, id, started, ended FROM conversations ORDER BY 1"
        self._by_row = [*map(Span._make, snapshot.db.execute(query))]
        self._first_rows = [span.first for span in self._by_row]
        self.newest_first = sorted(self._by_row, key=lambda span: (-span.ended, span.id))
        self.mean_rows = sum(span.last - span.first + 1 for span in self._by_row) / len(self)
        times = [time for span in self._by_row for time in (span.started, span.ended) if time]
        first, last = (datetime.fromtimestamp(end(times or [0]), UTC).year for end in (min, max))
        self.years = range(first, last + 1)

    def __len__(self) -> int:
        return len(self._by_row)

    def of(self, row: int) -> Span:
        return self._by_row[bisect_right(self._first_rows, row) - 1]
