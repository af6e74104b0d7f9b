"""The saved output of `history`: a number, perhaps a date, and the command."""

import re
from collections.abc import Iterator
from datetime import datetime

from fieldvault.core.histfile.entry import Entry, entry

_CLOCK = rb"\d\d?:\d\d(?::\d\d)?"
# Only a date that starts with its year is kept, since 01/02/2024 could be either of two days.
_DATE = rb"(\d{4}-\d\d-\d\d[ T]%b)|\d{9,10}|(?:\d+[./-]\d\d?[./-]\d+ +)?%b" % (_CLOCK, _CLOCK)

MARK = re.compile(rb"^ *\d{1,7}(?:\* | {2}|\t)\s*(?:\[?(?:%b)\]?[ \t]+)?" % _DATE, re.MULTILINE)
UNFINISHED = None


def parse(data: bytes) -> Iterator[Entry]:
    starts = [*MARK.finditer(data)]
    ends = [*(start.start() for start in starts[1:]), len(data)]
    for start, end in zip(starts, ends, strict=False):
        yield entry(data[start.end() : end].rstrip(), start[1] and _stamp(start[1]))


def _stamp(local_time: bytes) -> bytes:
    try:
        return b"%d" % datetime.fromisoformat(local_time.decode()).timestamp()
    except (ValueError, OverflowError, OSError):
        return b""
