"""History that arrives as totals and not as runs: an old database's, or an old snapshot's."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from fieldvault.pipeline.sources.history.kept import KeptHistory
from fieldvault.schemas.history import Run


class Total(NamedTuple):
    file: str
    shell: str
    command: str
    runs: int
    first: int | None
    last: int | None


def runs_of_total(
    text: str, file: int, position: int, count: int, first: int | None, last: int | None
) -> Iterator[Run]:
    if first and last and first != last:
        yield Run(text, first, file, position, total=0)
    yield Run(text, last or first or 0, file, position, total=count)


def keep_totals(kept: KeptHistory, totals: Iterable[Total]) -> int:
    """Add totals to kept history, redacted, and count the commands. A repeat adds nothing."""
    by_file: dict[str, list[Total]] = defaultdict(list)
    for total in totals:
        by_file[total.file].append(total)
    distinct: set[str] = set()
    for path, rows in by_file.items():
        file = kept.file_at(path)
        kept.save(file._replace(shell=file.shell or rows[0].shell))
        commands = [row.command for row in rows]
        masks = kept.rules.key_lines(path, commands)
        texts = kept.rules.redacted(path, [masks.get(*pair) for pair in enumerate(commands)])
        given = _summed((text, *row[3:]) for text, row in zip(texts, rows, strict=True))
        _merge(kept, file.number, given)
        distinct |= given.keys()
    return len(distinct)


_Summed = dict[str, tuple[int, set[int]]]  # by text: the count, and the known times


def _summed(parts: Iterable[tuple[str, int | None, int | None, int | None]]) -> _Summed:
    summed: _Summed = {}
    for text, count, *times in parts:
        before, known = summed.get(text, (0, set()))
        summed[text] = before + (count or 0), known.union(filter(None, times))
    return summed


def _merge(kept: KeptHistory, file: int, given: _Summed) -> None:
    """Keep the larger count of each command: two totals of one file are views of the same runs."""
    stored = kept.runs("file = ? AND total NOT NULL", file)
    stored = {number: run for number, run in stored.items() if run.text in given}
    before = _summed((run.text, run.total, run.time, None) for run in stored.values())
    lowest = kept.db.execute("SELECT min(position) FROM runs WHERE file = ?", (file,)).get or 0
    runs: list[Run] = []
    for position, (text, (count, times)) in enumerate(given.items(), min(lowest, 0) - len(given)):
        earlier, known = before.get(text, (0, set()))
        span = min(times | known, default=None), max(times | known, default=None)
        runs += runs_of_total(text, file, position, max(count, earlier), *span)
    kept.delete(stored)
    kept.add(runs)
