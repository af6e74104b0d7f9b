"""Where a command that starts on one line ends: continuations, loops, quotes, here-documents.

A construct that never closes is a slip or a fragment. The command is then its first line alone, so
that it cannot swallow the output beneath it.
"""

import re

from fieldvault.pipeline.parse.commands.pieces import line_from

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
_TOKEN = r"""(?P<escape>{escape}.)
    | (?<!\S)\#.*
    | (?<!<)<<-?[ ]?['"\\]?(?P<terminator>[A-Za-z_][\w-]*+)['"]?
    | (?P<quote>[{quotes}])
    | (?P<open>\(|(?<![a-z0-9])\{{) | (?P<close>[)}}])"""
_KEYWORD = r"""| (?:^|(?<=[;&|(])|(?<=\bdo)|(?<=\bthen)|(?<=\belse))[ \t]{0,80}+
    (?:(?P<begin>for|while|until|if|case|select)(?=[ (])|(?P<finish>done|fi|esac)\b)"""
_BASH = re.compile(_TOKEN.format(escape=r"\\", quotes="'\"") + _KEYWORD, re.VERBOSE)
_TOKENS = {
    "bash": _BASH,
    "powershell": re.compile(_TOKEN.format(escape="`", quotes="'\""), re.VERBOSE),
    "cmd": re.compile(_TOKEN.format(escape=r"\^", quotes='"'), re.VERBOSE),
}
_REDIRECTION = re.compile(r">>? \S+[./]\w+$")
_ESCAPES = {"bash": "\\", "powershell": "`", "cmd": "^"}
_DOUBLE_QUOTED = {
    shell: re.compile(rf'(?:[^"{re.escape(escape)}]++|{re.escape(escape)}.)*+"')
    for shell, escape in _ESCAPES.items()
}


class _Syntax:
    """What the lines read so far have left open."""

    def __init__(self, shell: str) -> None:
        self.shell = shell
        self.quote = ""
        self.brackets = 0
        self.compounds = 0
        self.terminators: list[str] = []
        self.joined = False  # the last line asked for another
        self.stray = False  # an apostrophe or the like was taken for syntax

    @property
    def is_open(self) -> bool:
        return bool(self.quote or self.terminators or self.brackets or self.compounds)

    def read(self, line: str) -> None:
        if self.terminators and not self.quote and not self.joined:
            if line.strip() == self.terminators[0]:
                del self.terminators[0]
            return
        position = 0
        if self.quote:
            position = self._past_quote(line, 0)
            self.stray |= not self.quote and line[position : position + 1].isalnum()
        code_end = len(line)
        while not self.quote and (token := _TOKENS[self.shell].search(line, position)):
            position = token.end()
            match token.lastgroup:
                case "quote":
                    self.quote = token[0]
                    position = self._past_quote(line, position)
                    in_word = line[token.start() - 1 : token.start()].isalnum()
                    self.stray |= bool(self.quote) and in_word
                case "terminator":
                    self.terminators.append(token["terminator"])
                case "open":
                    self.brackets += 1
                case "close":
                    self.brackets = max(self.brackets - 1, 0)
                case "begin":
                    self.compounds += 1
                case "finish":
                    self.compounds = max(self.compounds - 1, 0)
                case None:
                    code_end = token.start()
        tail = line[position:code_end].rstrip()
        self.joined = not self.quote and tail.endswith((_ESCAPES[self.shell], "|", "&&"))

    def _past_quote(self, line: str, position: int) -> int:
        if self.quote == "'":
            end = line.find("'", position) + 1
        else:
            closed = _DOUBLE_QUOTED[self.shell].match(line, position)
            end = closed.end() if closed else 0
        if end:
            self.quote = ""
        return end or len(line)


def whole_command(text: str, start: int, limit: int, shell: str) -> tuple[str, int, int]:
    """The command at `start`, where it ends, and how far was read to learn that."""
    first = line_from(text, start)
    end = start + len(first)
    if shell not in _TOKENS:
        return _whole_statement(text, first, end, limit)
    if end + 1 >= limit or _COMPLETE.fullmatch(first):
        return first.rstrip(), end, end

    syntax, lines = _Syntax(shell), [first]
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


def _whole_statement(text: str, first: str, end: int, limit: int) -> tuple[str, int, int]:
    """At a tool's own prompt, only its `->` or `...` shows that a statement goes on."""
    lines = [first]
    while end + 1 < limit and (marker := _STATEMENT_PROMPT.match(text, end + 1)):
        lines.append(line_from(text, marker.end()))
        end = marker.end() + len(lines[-1])
    return "\n".join(lines).rstrip(), end, end


def _continues(line: str, following: str) -> bool:
    """`cd C:\\Users\\` ends with a path, and what follows it is output."""
    attached = line.rstrip()[-2:-1].strip() and line.rstrip()[-1] not in "|&"
    return bool(following.strip()) and (not attached or following[0] in " \t-")
