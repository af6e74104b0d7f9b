"""fish: `- cmd:` and `when:` lines. It looks like YAML, but nothing in it is quoted."""

import re
from collections.abc import Iterator

from fieldvault.core.histfile.entry import Entry, entry

_RECORD = re.compile(rb"^- cmd:(.*)((?:\n(?!- cmd:).*)*+)", re.MULTILINE)
_DATE = re.compile(rb"^ +(added_when|when): *(\S*)", re.MULTILINE)
_ESCAPE = re.compile(rb"\\([\\n])")

MARK = re.compile(rb"^(?:- cmd:| +(?:added_when|when|paths):|    - )", re.MULTILINE)
UNFINISHED = re.compile(rb"- cmd:.*")
RESTATES = b" added_when:"  # such a record repeats a run that an earlier one may hold


def parse(data: bytes) -> Iterator[Entry]:
    runs = set()
    for record in _RECORD.finditer(data):
        command = _ESCAPE.sub(lambda escape: b"\n" if escape[1] == b"n" else b"\\", record[1])
        dates = dict(_DATE.findall(record[2]))
        last = dates.get(b"when")
        if (first := dates.get(b"added_when", last)) != last and (command, first) not in runs:
            yield entry(command, first)  # fish folded an earlier run into this record
        runs |= {(command, first), (command, last)}
        yield entry(command, last)
