"""History that arrives as totals and not as runs: an old database's, or an imported snapshot's."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from fieldvault.pipeline.sources.history import kept
from fieldvault.pipeline.sources.history.runs import Runs
from fieldvault.schemas.settings import Settings
from fieldvault.serve.snapshot import Snapshot


class Total(NamedTuple):
    file: str
    shell: str
    command: str
    runs: int
    first: int | None
    last: int | None


def keep_totals(settings: Settings, totals: Iterable[Total]) -> int:
    """Add totals to kept history, redacted, and count the commands. A repeat adds nothing."""
    by_file: dict[str, list[Total]] = defaultdict(list)
    for total in totals:
        by_file[total.file].append(total)
    if not by_file:
        return 0
    distinct: set[str] = set()
    with kept.opened(settings) as history:
        for path, rows in by_file.items():
            file = history.file_at(path, rows[0].shell)
            history.save(file)
            merged: dict[str, Runs] = defaultdict(Runs)
            commands = [row.command for row in rows]
            for position, mask in history.rules.key_lines(path, commands).items():
                commands[position] = mask
            texts = history.rules.redacted(path, commands)
            for text, row in zip(texts, rows, strict=True):
                merged[text] = merged[text].plus(Runs((), 0, row.runs, row.first, row.last))
            for text, runs in merged.items():
                history.absorb(file.number, text, runs)
            distinct |= merged.keys()
    return len(distinct)


def adopt(settings: Settings, snapshot: Snapshot) -> None:
    """Keep an imported snapshot's history if the store has none, or a build would drop it."""
    if not kept.exists(settings.store):
        query = "SELECT source, shell, text, occurrences, first_seen, last_seen FROM history"
        keep_totals(settings, (Total(*row) for row in snapshot.db.execute(f"{query} ORDER BY id")))
