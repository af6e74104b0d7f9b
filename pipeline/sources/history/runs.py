"""When and how often one file saw one command."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Runs(NamedTuple):
    times: Sequence[int] = ()  # of each dated run, in order
    undated: int = 0
    # An old database or an imported snapshot knows only a total and its span.
    inherited: int = 0
    inherited_first: int | None = None
    inherited_last: int | None = None

    def summary(self) -> tuple[int, int | None, int | None]:
        """The number of runs, and the first and last date."""
        count = len(self.times) + self.undated
        if not self.inherited:
            return (count, self.times[0], self.times[-1]) if self.times else (count, None, None)
        since = sum(time > self.inherited_last for time in self.times) if self.inherited_last else 0
        dates = _known(*self.times, self.inherited_first, self.inherited_last)
        count = max(count, self.inherited + since)
        return count, min(dates, default=None), max(dates, default=None)

    def plus(self, other: "Runs") -> "Runs":
        """Add up different runs."""
        times, undated = sorted([*self.times, *other.times]), self.undated + other.undated
        return self._joined(other, times, undated, self.inherited + other.inherited)

    def union(self, other: "Runs") -> "Runs":
        """Merge two views of the same runs."""
        times = self.times
        if times != other.times:
            times = sorted((Counter(self.times) | Counter(other.times)).elements())
        return self._joined(
            other, times, max(self.undated, other.undated), max(self.inherited, other.inherited)
        )

    def _joined(self, other: "Runs", times: Sequence[int], undated: int, inherited: int) -> "Runs":
        first = min(_known(self.inherited_first, other.inherited_first), default=None)
        last = max(_known(self.inherited_last, other.inherited_last), default=None)
        return Runs(times, undated, inherited, first, last)


def _known(*dates: int | None) -> list[int]:
    return [date for date in dates if date is not None]


def pack(times: Iterable[int]) -> str:
    return " ".join(map(str, times))


def unpack(packed: str) -> list[int]:
    return list(map(int, packed.split()))
