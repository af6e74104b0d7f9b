"""bash: one command a line or, after a `#<epoch>` line, as many lines as the command needs."""

import re
from collections.abc import Iterator
from io import BytesIO

from fieldvault.core.histfile.entry import Entry, entry
from fieldvault.core.shell.lexer import Nesting

# Only a here-document is longer. Otherwise a quote was misread, and the lines are commands.
MAX_LINES_OF_ONE_COMMAND = 500
_STAMP = re.compile(rb"#(0|-?\d{9,})\s*")  # `#1` is a typed comment

MARK = re.compile(rb"^#\d{9,}[ \t]*$", re.MULTILINE)
HINT = re.compile(rb"<<-?['\"]?\w+['\"]?$", re.MULTILINE)  # zsh would end this line in a backslash
UNFINISHED = _STAMP


def parse(data: bytes) -> Iterator[Entry]:
    """Yield the entries. Lines that follow a finished command were written without dates."""
    for stamp, lines in blocks(data):
        length = _length_of_first_command(lines) if stamp and len(lines) > 1 else 1
        yield entry(b"\n".join(lines[:length]), stamp)
        yield from map(entry, lines[length:])


def blocks(data: bytes) -> Iterator[tuple[bytes | None, list[bytes]]]:
    """Yield each date with all the lines up to the next one."""
    lines: list[bytes] = []
    stamp = None
    for line in BytesIO(data):
        if dated := _STAMP.fullmatch(line):
            if lines:
                yield stamp, lines
            lines, stamp = [], dated[1]
        else:
            lines.append(line.removesuffix(b"\n"))
    if lines:
        yield stamp, lines


def _length_of_first_command(lines: list[bytes]) -> int:
    nesting = Nesting("bash")
    for length, line in enumerate(lines, 1):
        nesting.read(line.decode(errors="replace"))
        awaits_body = re.fullmatch(rb"\s*(?:function +\S+|\S+ *\(\))\s*", line)
        if not (nesting.is_open or nesting.joined or awaits_body or not line.strip()):
            return length
        if length > MAX_LINES_OF_ONE_COMMAND and not nesting.terminators:
            break
    return len(lines) if nesting.terminators else 1
