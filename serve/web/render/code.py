"""Code blocks: prompts, commands and their output set apart, and coloured at a bounded cost."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Token
from pygments.util import ClassNotFound

from fieldvault.core.shell.programs import invocations
from fieldvault.core.terminal import ESCAPE_SEQUENCE, printable
from fieldvault.serve.web.nodes import Element, Node, element

# Some lexers are quadratic on text that is not their language, so pasted bulk stays plain.
MAX_COLOURED_BLOCK_CHARS = 10_000
MAX_COLOURED_LINE_CHARS = 1_000
MAX_COLOURED_NOTE_CHARS = 100_000
_SHORT_CHARS, _SHORT_LINES = 400, 6  # a list shows only the start of a longer command
_LINES_IN_A_RUN = 200  # a browser lays out only the runs that are in sight

_TERMINAL_COLOURS = re.compile(ESCAPE_SEQUENCE)
_LEXER_NAMES = {"cmd": "batch", "markup": "html", "yml": "yaml", "jsonc": "json"}
_SHELLS = {"bash", "powershell", "cmd"}
_CLASSES = (
    (Token.Comment, "comment"),
    (Token.Literal.String, "string"),
    (Token.Literal.Number, "number"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.Name.Tag, "keyword"),
    (Token.Name.Function, "name"),
    (Token.Name.Class, "name"),
    (Token.Name.Builtin, "name"),
    (Token.Name.Attribute, "flag"),
    (Token.Name.Variable, "number"),
    (Token.Generic.Inserted, "string"),
    (Token.Generic.Deleted, "keyword"),
)


class Command(NamedTuple):
    reference: str  # by which the page asks what it does; "" if it cannot
    text: str
    shell: str
    line: int | None = None  # in its note


def copy_button(command: str) -> Element:
    """Return a button that copies a command, with control characters escaped for a terminal."""
    text = printable(command)
    label = f"Copy {text[:80]}"
    return element("button", {"class": "copy", "data-copy": text, "aria-label": label})


class Painter:
    """Renders code. Make one for each note or page of hits: it colours only so much in all."""

    def __init__(self) -> None:
        self._allowance = MAX_COLOURED_NOTE_CHARS

    def block(
        self, text: str, language: str, line: int = 1, commands: Sequence[Command] = ()
    ) -> Element:
        """Return a code block that starts on `line` of its file, with its `commands` set apart."""
        lines = printable(_TERMINAL_COLOURS.sub("", text)).removesuffix("\n").split("\n")
        rows: list[Node] = []
        done = 0
        for command in commands:
            first = (command.line or 0) - line
            if not done <= first < len(lines):
                continue
            rows += self._runs(lines[done:first], line + done, "", "output")
            done = first + command.text.count("\n") + 1
            rows.append(self.command(command, "\n".join(lines[first:done])))
        if rows:
            rows += self._runs(lines[done:], line + done, "", "output")
            return element("div", {"class": "code"}, element("pre", None, *rows))
        button = element("button", {"class": "copy", "data-copy": "", "aria-label": "Copy block"})
        runs = self._runs(lines, line, language, "plain")
        return element("div", {"class": "code"}, element("pre", None, *runs), button)

    def coloured(self, text: str, language: str) -> list[Node]:
        fits = len(text) <= min(MAX_COLOURED_BLOCK_CHARS, self._allowance)
        lexer = _lexer(language) if fits else None
        if not lexer or max(map(len, text.split("\n"))) > MAX_COLOURED_LINE_CHARS:
            return [text]
        self._allowance -= len(text)
        tokens = _tokens(lexer, text, is_shell=language in _SHELLS)
        runs = ((name, "".join(t[1] for t in run)) for name, run in groupby(tokens, lambda t: t[0]))
        return [element("span", {"class": f"t-{name}"}, run) if name else run for name, run in runs]

    def command(self, command: Command, written: str | None = None) -> Element:
        """Return a command with its buttons. `written` is how a note has it, prompt and all."""
        text = printable(command.text)
        is_long = not written and (len(text) > _SHORT_CHARS or text.count("\n") >= _SHORT_LINES)
        written = written or text
        start = max(written.partition("\n")[0].rfind(text.partition("\n")[0]), 0)
        prompt = [element("span", {"class": "prompt"}, written[:start])] if start else []
        code = element("code", None, *prompt, *self.coloured(written[start:], command.shell))
        buttons = [copy_button(command.text)]
        if command.reference:
            label = "Show all" if is_long else "Explain"
            opens = {"data-explain": command.reference, "aria-expanded": "false"}
            named = {"class": "explain", "data-label": label, "aria-label": f"{label} {text[:80]}"}
            buttons.insert(0, element("button", named | opens))
        attributes = {"class": "command", "data-line": command.line, "data-long": is_long}
        return element("span", attributes, code, *buttons)

    def _runs(self, lines: list[str], line: int, language: str, kind: str) -> Iterator[Element]:
        is_bulk = sum(map(len, lines)) > MAX_COLOURED_BLOCK_CHARS
        step = _LINES_IN_A_RUN if is_bulk else len(lines) or 1
        for start in range(0, len(lines), step):
            text = "\n".join(lines[start : start + step]) + "\n"
            attributes = {"class": kind, "data-line": line + start}
            yield element("code", attributes, *self.coloured(text, "" if is_bulk else language))


@lru_cache(256)
def _lexer(language: str) -> Lexer | None:
    try:
        name = _LEXER_NAMES.get(language, language)
        return get_lexer_by_name(name, stripnl=False, ensurenl=False, startinline=True)
    except ClassNotFound:
        return None


def _tokens(lexer: Lexer, text: str, is_shell: bool) -> Iterator[tuple[str, str]]:
    """Yield each token's class and text. Shell lexers miss programs and flags, so we add those."""
    programs = {run.word for chain in invocations(text) for run in chain} if is_shell else ()
    for kind, value in lexer.get_tokens(text):
        name = _class_of(kind)
        if is_shell and (word := value.strip()):
            if not name and word in programs:
                name = "name"
            elif not name and word[0] == "-":
                name = "flag"
            elif kind is Token.Literal.Number:
                name = ""  # or an address would be coloured as far as its first dot
        yield name, value


@lru_cache(256)
def _class_of(kind: Any) -> str:
    return next((name for family, name in _CLASSES if kind in family), "")
