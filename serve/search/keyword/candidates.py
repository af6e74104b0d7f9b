"""The scored rows of one search, before any of their text is read."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Literal

Candidate = tuple[float, int, int, int]  # score, id, row, text key
Repeats = Literal["keep", "last", "drop"]  # what becomes of a row whose text a better one has
_BATCH = 32


class Candidates:
    """Fetched only as far as someone looks, and kept for the next tier. A place counts from 0."""

    def __init__(self, rows: Iterator[Candidate]) -> None:
        self._source = rows
        self._fetched: list[Candidate] = []
        self._places: defaultdict[int, list[int]] = defaultdict(list)  # by text key
        self._keyed = 0

    def since(self, place: int) -> Iterator[tuple[int, Candidate]]:
        while place < len(self._fetched) or self._fetch_through(place):
            yield place, self._fetched[place]
            place += 1

    def rows_before(self, place: int, key: int) -> Iterator[int]:
        """The better-placed rows that have this text key."""
        for earlier in range(self._keyed, place):
            self._places[self._fetched[earlier][3]].append(earlier)
        self._keyed = max(self._keyed, place)
        return (self._fetched[earlier][2] for earlier in self._places[key] if earlier < place)

    def _fetch_through(self, place: int) -> bool:
        self._fetched += islice(self._source, place + _BATCH - len(self._fetched))
        return place < len(self._fetched)
