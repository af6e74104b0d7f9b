"""navi's cheat sheets, line for line. A `<name>` stays, for the picker to ask for."""

import re

from fieldvault.core.shell.lexer import Nesting
from fieldvault.core.terminal import ESCAPE_SEQUENCE
from fieldvault.core.text import decode
from fieldvault.pipeline.parse.formats.markup import hashtags


def render(data: bytes) -> str:
    """Write each `% tags` line as a heading, and the rest as a session with comments."""
    lines, nesting = [], Nesting("bash")
    for line in re.sub(ESCAPE_SEQUENCE, "", decode(data)).split("\n"):
        sign, rest = line[:1], line[1:].strip()
        if sign in ("%", "#", "$", ";", "@") or not line.strip() or line.startswith("```"):
            nesting = Nesting("bash")
            if sign == "$":  # a variable's command may go on, and is no entry of the sheet
                nesting.read(rest)
            if sign == "%":
                line = f"## {hashtags(rest.split(','))}"
            elif sign == "#":
                line = f"    # {rest}"
            else:
                line = f"    ; {rest}" if rest and sign != "`" else ""
        else:
            prompt = "" if nesting.is_open or nesting.joined else "$ "
            nesting.read(line)
            line = f"    {prompt}{line}"
        lines.append(line)
    return "\n".join(lines)
