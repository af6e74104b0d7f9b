"""Cuts a command line of bash, PowerShell or cmd into tokens. It accepts any text."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

ESCAPES = {"bash": "\\", "powershell": "`", "cmd": "^"}
HERE_DOCUMENT = "<<"
BEFORE_COMMAND = {"!", "{", "}", "do", "then", "else", "elif", "if", "while", "until"}

_COMPOUND = {"for", "while", "until", "if", "case", "select"}
_QUOTED = r"""{single} "(?:[^"{escape}]++|{escape}[\s\S])*+" | ‘[^‘’]*+’ | “[^“”]*+” | {escape}."""
_TOKEN = r"""(?P<comment>(?<!\S)\#.*)
    | (?P<continuation>{escape}[ \t]*+(?:\n|\Z))
    | (?P<here_document><<-?[ ]?['"\\]?[A-Za-z_][\w-]*+['"]?)
    | (?P<word>(?!\d[<>])(?:[^\s|;&()<>`'"$‘“{escape}]++ | (?!{escape}[ \t]*+$)(?:{quoted})
        | \$(?!\() | <[\w./:=@-]++> | (?P<unclosed>[{quotes}]) | ['‘“])++)
    | (?P<redirection>(?:\d?>>?|&>>?|\d?<{{1,3}}+)(?!\()(?:&[\d-])?)
    | (?P<open>[$<>]?\(|`) | (?P<close>\)) | (?P<separator>&&|\|\||[|;&\n])"""


class Token(NamedTuple):
    kind: str  # a group of `_TOKEN`, or `body` for the lines of a here-document
    text: str  # as written, with its quotes
    start: int
    unclosed: str = ""  # the quotation mark, or `HERE_DOCUMENT`, that it opens and nothing closes


@cache
def _patterns(dialect: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Compile the patterns of a token and of a quoted part of a word."""
    escape, quotes = re.escape(ESCAPES[dialect]), '"' if dialect == "cmd" else "'\""
    quoted = _QUOTED.format(escape=escape, single="'[^']*+' |" * ("'" in quotes))
    token = _TOKEN.format(escape=escape, quoted=quoted, quotes=quotes)
    return re.compile(token, re.VERBOSE | re.MULTILINE), re.compile(quoted, re.VERBOSE)


def tokens(text: str, dialect: str = "bash") -> Iterator[Token]:
    """Yield the tokens in order. A quote that never closes is read as an ordinary character."""
    pattern, position = _patterns(dialect)[0], 0
    terminators: list[str] = []
    while found := pattern.search(text, position):
        kind, position = str(found.lastgroup), found.end()
        unclosed = found["unclosed"] and re.findall("['\"]", _unquoted(found[0], dialect))[0]
        yield Token(kind, found[0], found.start(), unclosed or "")
        if kind == "here_document":
            terminators.append(_terminator(found[0]))
        while terminators and found[0] == "\n":
            last = re.compile(rf"^[ \t]*{terminators.pop(0)}\n", re.MULTILINE).search(
                text, position
            )
            start, position = position, last.end() if last else len(text)
            yield Token("body", text[start:position], start, "" if last else HERE_DOCUMENT)


def left_open(text: str) -> str:
    """Return the quotation mark or `HERE_DOCUMENT` that is open at the end of `text`, or ""."""
    return next((token.unclosed for token in tokens(text) if token.unclosed), "")


def _unquoted(word: str, dialect: str) -> str:
    return _patterns(dialect)[1].sub("", word)


def _terminator(here_document: str) -> str:
    return here_document.lstrip("<- \\'\"").rstrip("'\"")


class Nesting:
    """Tracks what the lines read so far have left open, to tell where a command ends."""

    def __init__(self, dialect: str) -> None:
        self.dialect = dialect
        self.quote = ""
        self.brackets = self.compounds = 0
        self.terminators: list[str] = []
        self.joined = False  # the last line asked for another
        self.stray = False  # an apostrophe or the like was taken for a quote

    @property
    def is_open(self) -> bool:
        return bool(self.quote or self.terminators or self.brackets or self.compounds)

    def read(self, line: str) -> None:
        if self.terminators and not self.quote and not self.joined:
            if line.strip() == self.terminators[0]:
                del self.terminators[0]
            return
        begins_command, resumed = True, self.quote
        line, self.quote, self.joined = resumed + line, "", False
        if resumed and (closed := _patterns(self.dialect)[1].match(line)):
            self.stray |= line[closed.end() : closed.end() + 1].isalnum()
        for kind, text, _, unclosed in tokens(line, self.dialect):
            bare = _unquoted(text, self.dialect) if kind == "word" else text
            if unclosed:
                bare, self.quote = bare.partition(unclosed)[0], unclosed
                self.stray |= bare[-1:].isalnum()
            if kind == "comment":
                break
            self.joined = kind == "continuation" or text in ("|", "||", "&&")
            for bracket in re.findall(r"\(|(?<![a-z0-9])\{|[)}]", bare):
                self.brackets = max(self.brackets + (1 if bracket in "({" else -1), 0)
            if kind == "here_document":
                self.terminators.append(_terminator(text))
            elif begins_command and self.dialect == "bash":
                step = (text in _COMPOUND) - (text in ("done", "fi", "esac"))
                self.compounds = max(self.compounds + step, 0)
            if unclosed:
                break
            begins_command = kind in ("separator", "open") or (
                begins_command and text in BEFORE_COMMAND
            )
