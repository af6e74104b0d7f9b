"""bash: one command a line or, after a `#<epoch>` line, all the lines up to the next one."""

import re
from collections.abc import Iterator
from io import BytesIO

from fieldvault.pipeline.sources.history.formats.entry import Entry, entry

# More lines than this under one date are the work of a shell that wrote no dates.
_MAX_LINES_OF_ONE_COMMAND = 500
_STAMP = re.compile(rb"#(0|-?\d{9,})\s*")  # `#1` is a typed comment

MARK = re.compile(rb"^#\d{9,}$", re.MULTILINE)
HINT = re.compile(rb"<<-?['\"]?\w+['\"]?$", re.MULTILINE)  # zsh would end this line in a backslash


def parse(data: bytes) -> Iterator[Entry]:
    lines: list[bytes] = []
    stamp = None
    for line in BytesIO(data):
        if dated := _STAMP.fullmatch(line):
            yield from _under_one_date(lines, stamp)
            lines, stamp = [], dated[1]
        elif stamp is None:
            yield entry(line.removesuffix(b"\n"))
        else:
            lines.append(line.removesuffix(b"\n"))
    yield from _under_one_date(lines, stamp)


def _under_one_date(lines: list[bytes], stamp: bytes | None) -> Iterator[Entry]:
    if len(lines) > _MAX_LINES_OF_ONE_COMMAND and b"<<" not in lines[0]:
        yield entry(lines[0], stamp)
        yield from map(entry, lines[1:])
    elif lines:
        yield entry(b"\n".join(lines), stamp)
