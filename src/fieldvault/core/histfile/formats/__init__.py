"""The formats, one module each, and how a file's format is told.

A text format has `parse`, and `UNFINISHED` for a last line that awaits another. A format that is
a database has `query`.
"""

import re

from fieldvault.core.errors import BadInput
from fieldvault.core.histfile.entry import CONTROLS
from fieldvault.core.histfile.formats import (
    atuin,
    bash,
    fish,
    listing,
    nushell,
    powershell,
    tcsh,
    xonsh,
    zsh,
)

TEXT = {
    "bash": bash,
    "zsh": zsh,
    "fish": fish,
    "powershell": powershell,
    "tcsh": tcsh,
    "nushell": nushell,
    "xonsh": xonsh,
    "sh": listing,  # which shell printed it is unknown
}
DATABASES = {"atuin": atuin.query, "nushell": nushell.query, "xonsh": xonsh.query}

_SAMPLE_BYTES = 64_000  # from each end, since a shell's options change over the years
_NOT_TEXT = re.compile(f"[{CONTROLS}]".encode())
_NAMES = {  # of the file, after that of its folder
    "bash": r"bash[_./-]?history",
    "zsh": r"zsh[_./-]?history|/\.?histfile|zhistory",
    "powershell": r"host_history\.txt$|/psreadline/",
    "nushell": r"/nushell/history\.txt$",
}
_OTHER_FILES = {
    rb"Script started on ": "a terminal log made by `script`",
    rb"\*{9,}\n.*(?:PowerShell|[Tt]ranscript)": "a PowerShell transcript",
    rb"=~=~.* PuTTY log": "a terminal log made by PuTTY",
    rb'\{ *"version": *\d, *"(?:width|term)"': "a terminal recording made by asciinema",
    rb'[\[\s]*\{\s*"[^"\n]*":': "JSON (`vault conversations index` reads transcripts)",
    rb"Id +(?:Duration +)?CommandLine": "the table that `Get-History` prints",
    rb"(?:\[?\d{4}-\d\d-\d\d[ T]\d\d:\d\d.*(?:\n|\Z)){2}": "a log with a date on each line",
}
_PROMPT = (
    r"(?m)^(?:\x1b[][][^\a\nhm]*[\ahm])*(?:\(\S+\) )?"
    r"(?:\[?[\w.-]+@[\w.-]+[: \x1b].{0,200}?[$#%] |(?:ba|z)?sh-[\d.]+[$#] "
    r"|(?:PS )?[A-Z]:\\.{0,200}?>|PS /.{0,200}?> |└─[$#] |[$%❯➜] +[\w./~])"
)
_LEAST_SHARE = 0.1  # of the lines: fewer prompts or cmdlets than this were pasted by mistake


def format_of(data: bytes, name: str = "") -> str:
    """Return the name of a text's format, or raise BadInput that says what the text is instead."""
    sample = _sample(data)
    if xonsh.START.match(sample) and b'"cmds"' in sample:
        return "xonsh"
    named = next((shell for shell in _NAMES if re.search(_NAMES[shell], f"/{name}".lower())), None)
    for start, what in _OTHER_FILES.items():
        if not named and re.match(start, sample.lstrip()):
            raise BadInput(f"It is {what}.", hint="Name the shell's own history file.")
    if marked := marked_format(sample):
        return marked
    lines, numbered = len(re.findall(b".+", sample)), len(listing.MARK.findall(sample))
    if numbered > lines / 2 or (numbered > 1 and not named and listing.MARK.match(sample)):
        return "sh"
    # With no dates, the formats differ only in how they continue a line, and a slip of the finger
    # looks just like that. So a shell's own name for the file counts for more.
    if named:
        return named
    _refuse_terminal_log(sample.decode(errors="replace").lstrip(), lines)
    hints = {shell: len(TEXT[shell].HINT.findall(sample)) for shell in _NAMES}
    if hints["nushell"]:
        return "nushell"
    hints["powershell"] *= hints["powershell"] > lines * _LEAST_SHARE
    return max(hints, key=lambda shell: hints[shell])


def marked_format(data: bytes) -> str | None:
    """Return the format whose dates a text holds, if any. Binary data raises BadInput."""
    sample = _sample(data)
    if len(_NOT_TEXT.findall(re.sub(b"[\0\x1b]", b"", sample))) > 20 + len(sample) / 20:
        raise BadInput("It holds binary data.", hint="If it is compressed, unpack it first.")
    if b"- cmd:" in sample and len(fish.MARK.findall(sample)) > len(re.findall(b".+", sample)) / 2:
        return "fish"
    marks = {shell: len(TEXT[shell].MARK.findall(sample)) for shell in ("zsh", "bash", "tcsh")}
    return max(marks, key=lambda shell: marks[shell]) if any(marks.values()) else None


def _sample(data: bytes) -> bytes:
    if len(data) <= 2 * _SAMPLE_BYTES:
        return data
    return data[:_SAMPLE_BYTES] + b"\n" + data[-_SAMPLE_BYTES:]


def _refuse_terminal_log(text: str, lines: int) -> None:
    prompts = len(re.findall(_PROMPT, text))
    if re.match(_PROMPT, text) or prompts > max(1, lines * _LEAST_SHARE):
        raise BadInput(
            "It is a terminal log, with prompts and output.",
            hint="Put it in a folder of notes, where its commands are found.",
        )
