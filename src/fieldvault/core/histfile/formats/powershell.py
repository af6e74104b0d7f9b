"""PSReadLine: one undated command a line; a backtick at the end of a line continues it."""

import re
from collections.abc import Iterator
from io import BytesIO

from fieldvault.core.histfile.entry import Entry, entry

# A line continued where PowerShell would continue it, a cmdlet, an assignment or a Windows path.
HINT = re.compile(
    rb"^[^`\n]*[{(|,`] ?`$|^[A-Z][a-z]+-[A-Z]\w+|^\$[\w:]+ = |(?:^| )(?:[A-Z]:|\.\.?)\\",
    re.MULTILINE,
)
UNFINISHED = re.compile(rb".*`", re.DOTALL)


def parse(data: bytes) -> Iterator[Entry]:
    lines: list[bytes] = []
    for line in BytesIO(data):
        line = line.removesuffix(b"\n")
        if line.endswith(b"`"):
            lines.append(line[:-1])
        else:
            yield entry(b"\n".join([*lines, line]))
            lines = []
    if lines:
        yield entry(b"\n".join(lines) + b"`")
