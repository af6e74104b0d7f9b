"""zsh: `: <epoch>:<elapsed>;<command>` or the bare command, with some bytes escaped."""

import re
from collections.abc import Iterator
from io import BytesIO

from fieldvault.core.histfile.entry import UNKNOWN, Circumstances, Entry, entry

_HEADER = rb": *(-?\d+):(-?\d+);"
_STARTS_DATED = re.compile(_HEADER)
_META_PAIR = re.compile(rb"\x83(.)", re.DOTALL)

MARK = re.compile(rb"^" + _HEADER, re.MULTILINE)
# A continued line, a guarded backslash, an escaped colon, or an escaped byte within a character.
HINT = re.compile(
    rb"(?:[^\\ \n]|^)\\$| \\\\$|\\ $|^\\:"
    rb"|(?:[\xc2-\xdf]\x83[\x80-\xbf]|[\xe0-\xef]\x83[\x80-\xbf]{2}|[\xe0-\xef][\xa3-\xbf]\x83[\x80-\xbf])",
    re.MULTILINE,
)
UNFINISHED = re.compile(rb".*\\", re.DOTALL)


def parse(data: bytes) -> Iterator[Entry]:
    lines: list[bytes] = []
    header = None
    for line in BytesIO(data):
        line = line.removesuffix(b"\n")
        dated = _STARTS_DATED.match(line)
        if dated and lines:  # the last command ended in a backslash that had no guard space
            yield _finished(b"\n".join(lines) + b"\\", header)
            lines = []
        if dated:
            header, line = dated, line[dated.end() :]
        elif not lines:
            header, line = None, line[1:] if line.startswith(b"\\:") else line
        if line.endswith(b"\\"):
            lines.append(line[:-1])
        else:
            yield _finished(b"\n".join([*lines, line]) if lines else line, header)
            lines = []
    if lines:
        yield _finished(b"\n".join(lines) + b"\\", header)


def _finished(command: bytes, header: re.Match[bytes] | None) -> Entry:
    # Escaping always breaks UTF-8, so valid text was written by something else and stays as it is.
    if b"\x83" in command and "\ufffd" in command.decode(errors="replace"):
        command = _META_PAIR.sub(lambda pair: bytes([pair[1][0] ^ 0x20]), command)
    if not header:
        return entry(command)
    # A shell that writes each line as it starts gives all of them 0 seconds.
    seconds = int(header[2]) if len(header[2]) < 10 else 0
    known = Circumstances(duration_ms=1000 * seconds) if seconds > 0 else UNKNOWN
    return entry(command, header[1], known)
