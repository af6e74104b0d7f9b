"""History files, one module a format. The content chooses; a file's name only breaks a tie."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from fieldvault.core.errors import BadInput
from fieldvault.core.text import decode
from fieldvault.pipeline.sources.history.formats import atuin, bash, fish, powershell, zsh
from fieldvault.pipeline.sources.history.formats.entry import CONTROLS, Entry

MAX_FILE_BYTES = 256_000_000
_SAMPLE_BYTES = 64_000  # from each end, since a shell's options change over the years
_PARSERS = {
    "zsh": zsh.parse,
    "bash": bash.parse,
    "fish": fish.parse,
    "powershell": powershell.parse,
}
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# A crash leaves a run of NULs, and the next entry follows on the same line.
_HOLE = re.compile(rb"(?<!\0)\0++(?=: *\d+:\d+;|#\d{9,}\n|- cmd:)")
_NOT_TEXT = re.compile(f"[{CONTROLS}]")


def require_file(path: Path) -> Path:
    if not path.is_file():
        cause = "is not a file" if path.exists() else "does not exist"
        raise BadInput(f"The history file {path} {cause}.", hint="Nothing was changed.")
    return path


def read_history(path: Path) -> tuple[str, Iterator[Entry]]:
    """The shell that wrote the file, and its entries from the oldest."""
    with require_file(path).open("rb") as file:
        start = file.read(len(atuin.MAGIC))
    if start == atuin.MAGIC:
        return "atuin", (found for found in atuin.read(path) if found.command)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise BadInput(
            f"{path} is larger than {MAX_FILE_BYTES:,} bytes.",
            hint="Split it, and import each part.",
        )
    return parse_history(path.read_bytes(), path.name)


def parse_history(data: bytes, name: str = "") -> tuple[str, Iterator[Entry]]:
    if data.startswith(_MARKS):  # an editor saved it, so it holds none of zsh's escaped bytes
        data = decode(data).encode()
    data = data.replace(b"\r\n", b"\n") if b"\n" in data else data.replace(b"\r", b"\n")
    if b"\0" in data:
        data = _HOLE.sub(b"\0\n", data)
    sample = data[:_SAMPLE_BYTES] + b"\n" + data[_SAMPLE_BYTES:][-_SAMPLE_BYTES:]
    if len(_NOT_TEXT.findall(sample.replace(b"\0", b"").decode("latin-1"))) > 20 + len(sample) / 20:
        raise BadInput(
            f"{name} is not a shell's history: it holds binary data.",
            hint="If it is compressed, unpack it first.",
        )
    shell = _shell_of(sample, name.lower())
    return shell, (found for found in _PARSERS[shell](data) if found.command or found.damaged)


def _shell_of(sample: bytes, name: str) -> str:
    if b"- cmd:" in sample and len(fish.MARK.findall(sample)) > len(re.findall(b".+", sample)) / 2:
        return "fish"
    marks = {"zsh": len(zsh.MARK.findall(sample)), "bash": len(bash.MARK.findall(sample))}
    if any(marks.values()):
        return max(marks, key=lambda shell: marks[shell])
    # With no dates, the formats differ only in how they continue a line.
    votes = {
        "bash": (len(bash.HINT.findall(sample)), "bash" in name),
        "zsh": (len(zsh.HINT.findall(sample)), "zsh" in name or "histfile" in name),
        "powershell": (len(powershell.HINT.findall(sample)), name.endswith("_history.txt")),
    }
    return max(votes, key=lambda shell: votes[shell])
