"""A command or a script within a block of text, and where it ends. Offsets are in characters."""

import re
from typing import NamedTuple

from fieldvault.core.shell.lexer import ESCAPES, Nesting

MAX_LINES = 1000

_NO_KEYWORD = r"(?!(?:for|while|until|if|case|select)\b)"
# Most commands: plain words, closed quotes, and operators with something after them.
_COMPLETE = re.compile(
    rf"""{_NO_KEYWORD}(?: [^'"({{<\\`^|&;]++ | '[^']*+' | "[^"\\`^]*+" | \\\w
    | [|&;]++\s*+(?=[^\#]){_NO_KEYWORD} )*+""",
    re.VERBOSE,
)
SECONDARY_PROMPT = re.compile(
    r"(?:(?:(?:for|while|if|then|else|pipe|cmdand|cmdor|cmdsubst|function|d?quote|heredoc) ?)*+>>?"
    r"|∙|More\?)(?: |$)"
)
_STATEMENT_PROMPT = re.compile(r"""[ ]*(?:->|\.\.\.[>:]?|['"]>|\w+[-(][#>])(?: |$)""", re.MULTILINE)
_REST_OF_QUERY = re.compile(r"(?:\n[ \t]*+[\w(),][^\n;]*+){1,50}+;(?=[ \t]*+(?:\n|\Z))")
_REDIRECTION = re.compile(r">>? \S+[./]\w+$")


class Piece(NamedTuple):
    start: int  # of its first line
    end: int
    text: str
    language: str  # of a script; for a command, its shell
    is_script: bool = False
    program: str = ""  # the tool that read the command, where that is not a shell
    prompted: bool = False


def script_piece(text: str, start: int, end: int, language: str) -> Piece:
    code = text[start:end].lstrip("\n")
    return Piece(end - len(code), end, code.rstrip(), language, is_script=True)


def line_from(text: str, position: int) -> str:
    """Return the rest of the line, without its line break."""
    end = text.find("\n", position)
    return text[position:] if end < 0 else text[position:end]


def whole_command(text: str, start: int, limit: int, shell: str) -> tuple[str, int, int]:
    """Return the command at `start`, where it ends, and how far was read to learn that.

    Continuations, loops, quotes and here-documents are followed. One that never closes is a slip or
    a fragment, so the command is then its first line and cannot swallow the output beneath it.
    """
    first = line_from(text, start)
    end = start + len(first)
    if shell not in ESCAPES:
        return _whole_statement(text, first, end, limit, shell)
    if first.endswith(" \\") and text.startswith((" ", "\t", "-"), end + 1):
        shell = "bash"  # whatever the prompt or the label says
    if end + 1 >= limit or _COMPLETE.fullmatch(first):
        return first.rstrip(), end, end

    syntax, lines = Nesting(shell), [first]
    syntax.read(first)
    sure_lines, sure_end = 1, end
    echoed = line_from(text, end + 1).strip() == first.strip()  # as by a raw shell
    if echoed and (syntax.joined or syntax.is_open):
        end += len(line_from(text, end + 1)) + 1
    second = line_from(text, end + 1)
    prompted = SECONDARY_PROMPT.match(second) and not (syntax.joined and _REDIRECTION.match(second))
    while (syntax.joined or syntax.is_open) and end + 1 < limit and len(lines) < MAX_LINES:
        line = line_from(text, end + 1)
        marker = SECONDARY_PROMPT.match(line) if prompted else None
        if not marker and (syntax.stray or not (syntax.is_open or _continues(lines[-1], line))):
            break
        end += len(line) + 1
        if marker:
            line, syntax.stray = line[marker.end() :], False
            if echoed and line_from(text, end + 1).strip() == line.strip():
                end += len(line_from(text, end + 1)) + 1
        if sure_lines == len(lines) and (marker or syntax.joined):
            sure_lines, sure_end = sure_lines + 1, end
        lines.append(line)
        syntax.read(line)
    if syntax.is_open or syntax.stray:
        return "\n".join(lines[:sure_lines]).rstrip(), sure_end, end
    return "\n".join(lines).rstrip(), end, end


def _whole_statement(
    text: str, first: str, end: int, limit: int, shell: str
) -> tuple[str, int, int]:
    """Read a statement at a tool's own prompt: on past `->` or `...`, or to the `;` of a query."""
    lines = [first]
    while end + 1 < limit and (marker := _STATEMENT_PROMPT.match(text, end + 1)):
        lines.append(line_from(text, marker.end()))
        end = marker.end() + len(lines[-1])
    is_open = shell == "sql" and not lines[1:] and ";" not in first and first[:1].isalpha()
    if is_open and (rest := _REST_OF_QUERY.match(text, end, limit)):
        lines, end = [first + rest[0]], rest.end()
    return "\n".join(lines).rstrip(), end, end


def _continues(line: str, following: str) -> bool:
    """Tell a continued line from one such as `cd C:\\Users\\`, which only ends with a path."""
    attached = line.rstrip()[-2:-1].strip() and line.rstrip()[-1] not in "|&"
    return bool(following.strip()) and (not attached or following[0] in " \t-")
