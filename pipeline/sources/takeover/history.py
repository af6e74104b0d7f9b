"""The old database's history: the raw commands, with their counts and dates."""

import os
from collections.abc import Iterator

from fieldvault.core.dates import epoch_of
from fieldvault.core.errors import BadInput
from fieldvault.pipeline.sources.history.formats.entry import entry
from fieldvault.pipeline.sources.history.inheriting import Total
from fieldvault.pipeline.sources.takeover.database import OldDatabase
from fieldvault.schemas.settings import absolute


def totals_of(old: OldDatabase) -> Iterator[Total]:
    paths: dict[str, str] = {}
    for row in old.rows("history_commands"):
        typed = row.get("source_file") or str(old.path)
        if typed not in paths:  # a relative one is from a folder that nobody recorded
            paths[typed] = str(absolute(typed)) if os.path.isabs(typed) else typed
        dates = [date for key in ("first_seen", "last_seen") if (date := _date(row.get(key)))]
        if command := entry(row["raw_command"].encode()).command:
            yield Total(
                paths[typed],
                row.get("shell_type") or "zsh",
                command,
                max(1, row.get("occurrence_count") or 1),
                min(dates, default=None),
                max(dates, default=None),
            )


def _date(written: object) -> int | None:
    try:
        return epoch_of(str(written), "date")
    except BadInput:
        return None
