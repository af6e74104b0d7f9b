"""tcsh: one command a line, each after a `#+<epoch>` line."""

import re
from collections.abc import Iterator

from fieldvault.core.histfile.entry import Entry, entry

MARK = UNFINISHED = re.compile(rb"^#\+(\d{9,})[ \t]*$", re.MULTILINE)


def parse(data: bytes) -> Iterator[Entry]:
    stamp = None
    for line in data.split(b"\n"):
        if dated := MARK.fullmatch(line.rstrip()):
            stamp = dated[1]
        elif line:
            yield entry(line, stamp)
            stamp = None
