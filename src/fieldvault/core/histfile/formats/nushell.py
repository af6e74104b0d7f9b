"""Nushell: one undated command a line, or an SQLite database with each run's circumstances."""

import re
from collections.abc import Collection, Iterator

from fieldvault.core.histfile.database import Query
from fieldvault.core.histfile.entry import Entry, entry

_LINE_BREAK = rb"<\n>"

HINT = re.compile(re.escape(_LINE_BREAK))
UNFINISHED = None


def parse(data: bytes) -> Iterator[Entry]:
    return (entry(line.replace(_LINE_BREAK, b"\n")) for line in data.split(b"\n"))


def query(columns: Collection[str]) -> Query | None:
    if "command_line" not in columns:
        return None
    known = {"exit_status": "exit_status", "duration_ms": "duration_ms", "session": "session_id"}
    return Query(
        "history", "command_line", "start_timestamp / 1000", cwd="cwd", host="hostname", **known
    )
