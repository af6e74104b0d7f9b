"""Commands written with no prompt. How much a line must prove depends on what surrounds it."""

import html
import re
from collections.abc import Iterator

from fieldvault.pipeline.parse.commands.continuation import whole_command
from fieldvault.pipeline.parse.commands.pieces import Piece, line_from
from fieldvault.pipeline.parse.commands.recognise import (
    Likeness,
    is_powershell,
    is_unmistakable,
    likeness,
)
from fieldvault.pipeline.parse.commands.shell import is_known
from fieldvault.pipeline.parse.tables import Tables

_LINE = re.compile(r"\n[ \t]*+(?!#|::|(?i:rem) |//)(?=\S)")
# A first test of what could begin a command, so that most output costs no Python at all.
_HEAD = (
    r"[ \t]{0,8}+(?=[a-z.~/][\w./\\~+-]*+(?:[ \n]|\Z)|[A-Z]\w*+(?:=|-[A-Z]\w++(?!:)|\.(?:py|exe))"
    r"|[A-Z][A-Za-z]++ (?:/[A-Za-z]|[A-Z]: /)"
    r"|\$\w++ ?= ?[A-Z]|7z|IEX|ROP)"
)
_CANDIDATE = re.compile(rf"\n{_HEAD}")
_CANDIDATE_AFTER_GAP = re.compile(rf"\n\n{_HEAD}")
_CANDIDATE_IN_PROSE = re.compile(r"\n[ >]{0,8}+(?:[-*➜] )?+([a-z][\w.-]*+ (?=.*-).*)")
_ENTITY = re.compile(r"&\w++;")  # with its semicolon, or `&copy=1` in an address would be one
_STATEMENTS = {
    "bash": re.compile(
        r"""[({] ?[a-z]+ .*[;&|]|\[\[? [-!"$]|\. \S|"?\$[\w{(]\S* (?![=.])|\w+\+?=[("'`]"""
    ),
    "powershell": re.compile(r"""[$(&]|\. |\[\w[\w.]+\]|(?:foreach|if|try)\b|".*\|"""),
    "cmd": re.compile(r"""(?i)[@%"]|[a-z]:\\|(?:if|set|for|call|start|net|reg|dir|echo) """),
}


def declared_commands(text: str, shell: str, tables: Tables) -> list[Piece]:
    """Under a shell's label, a line is a command until the block shows signs of being output."""
    judged = list(_judge(text, _LINE, shell, tables))
    # Single words and nothing else are answers, passwords or a listing.
    worded = any(" " in piece.text or verdict >= Likeness.LIKELY for piece, verdict in judged)
    least = Likeness.POSSIBLE if worded else Likeness.LIKELY
    commands = []
    for piece, verdict in judged:
        if verdict >= least:
            commands.append(piece)
        elif verdict == Likeness.NO:
            least = Likeness.LIKELY
    has_output = least == Likeness.LIKELY
    return [p for p in commands if not has_output or " " in p.text or is_known(p.text, tables)]


def evident_commands(text: str, tables: Tables) -> list[Piece]:
    """Where no label promises commands, each line must show that it is one."""
    judged = [
        (piece, verdict)
        for piece, verdict in _judge(text, _CANDIDATE, "bash", tables)
        if verdict >= Likeness.LIKELY
    ]
    # `git status` alone is a command. Deep in other text, a line needs more to go on.
    size = len(text.strip())
    mostly_commands = 3 * sum(len(piece.text) for piece, _ in judged) > size
    return [
        piece
        for piece, verdict in judged
        if verdict == Likeness.CERTAIN
        or mostly_commands
        or (piece.start == 0 and is_known(piece.text.split()[0], tables))
    ]


def commands_among_output(text: str, start: int, stop: int, tables: Tables) -> Iterator[Piece]:
    """Some people keep a whole page in one fence, with bare commands set off by a blank line."""
    candidate = _CANDIDATE_AFTER_GAP.search(text, start, stop)
    while candidate:
        line = line_from(text, candidate.end())
        end, following = candidate.end() + len(line), None
        if is_known(line.partition(" ")[0], tables) and likeness(line, tables) == Likeness.CERTAIN:
            limit = stop if line.endswith("\\") else 0
            command, end, _ = whole_command(text, candidate.end(), limit, "bash")
            yield Piece(text.rfind("\n", 0, candidate.end()) + 1, end, command, "bash")
            following = _CANDIDATE.match(text, end, stop)
        candidate = following or _CANDIDATE_AFTER_GAP.search(text, end, stop)


def commands_among_prose(text: str, tables: Tables) -> Iterator[Piece]:
    """A command loses its fence when it is copied from a web page."""
    for candidate in _CANDIDATE_IN_PROSE.finditer(f"\n{text}"):
        line = _ENTITY.sub(lambda entity: html.unescape(entity[0]), candidate[1]).rstrip()
        if not line.endswith("\\") and is_unmistakable(line, tables):
            yield Piece(candidate.start(), candidate.end() - 1, line, "bash")


def _judge(
    text: str, lines: re.Pattern[str], shell: str, tables: Tables
) -> Iterator[tuple[Piece, Likeness]]:
    padded, position = f"\n{text}", 0
    allowance = 4 * len(text)  # for reading ahead in vain, which would otherwise be quadratic
    while line := lines.search(padded, position):
        start = line.end() - 1
        command = line_from(text, start)
        end = start + len(command)
        verdict = likeness(command.rstrip("\\`^ "), tables)
        if verdict < Likeness.LIKELY and lines is _LINE and _STATEMENTS[shell].match(command):
            verdict = Likeness.LIKELY
        dialect = "powershell" if verdict and is_powershell(command) else shell
        if verdict:
            limit = len(text) if allowance > 0 else 0
            command, end, reach = whole_command(text, start, limit, dialect)
            allowance -= reach - end
        if "\n" in command:
            verdict = max(verdict, likeness(re.sub(r"[\\`^]?\n\s*", " ", command), tables))
        yield Piece(line.start(), end, command, dialect), verdict
        position = end + 1
