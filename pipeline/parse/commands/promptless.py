"""Commands written with no prompt. How much a line must prove depends on what surrounds it."""

import html
import re
from collections.abc import Iterator

from fieldvault.core.markdown.plain import ENTITY
from fieldvault.pipeline.parse.commands.pieces import Piece, line_from, whole_command
from fieldvault.pipeline.parse.commands.recognise import (
    Confidence,
    confidence,
    is_known,
    is_powershell,
    is_unmistakable,
)
from fieldvault.pipeline.parse.tables import Tables

_LINE = re.compile(r"\n[ \t]*+(?!#|:[\w-]*+:|(?i:rem) |//)(?=\S)")
# A first test of what could begin a command, so that most output costs no Python at all.
_HEAD = (
    r"[ \t]{0,8}+(?=[a-z.~/][\w./\\~+-]*+(?:[ \n]|\Z)|[A-Z]\w*+(?:=|-[A-Z]\w++(?!:)|\.(?:py|exe))"
    r"|[A-Z][A-Za-z]++ (?:/[A-Za-z]|[A-Z]: /)"
    r"|\$\w++ ?= ?[A-Z]|7z|IEX|ROP)"
)
_CANDIDATE = re.compile(rf"\n{_HEAD}")
_CANDIDATE_AFTER_GAP = re.compile(rf"\n\n{_HEAD}")
_CANDIDATE_IN_PROSE = re.compile(r"\n[ >]{0,8}+(?:[-*➜] )?+([a-z][\w.-]*+ (?=.*-).*)")
_RUN_HERE = re.compile(r"\.\.?[/\\][\w/\\-]++(?:\.(?:sh|py|pl|rb|ps1|bat|exe|run|bin|out))?")
_STATEMENTS = {
    "bash": re.compile(
        r"""[({] ?[a-z]+ .*[;&|]|\[\[? [-!"$]|\. \S|"?\$[\w{(]\S* (?![=.])|\w+\+?=[("'`]"""
    ),
    "powershell": re.compile(r"""[$(&]|\. |\[\w[\w.]+\]|(?:foreach|if|try)\b|".*\|"""),
    "cmd": re.compile(r"""(?i)[@%"]|[a-z]:\\|(?:if|set|for|call|start|net|reg|dir|echo) """),
}


def declared_commands(text: str, shell: str, tables: Tables) -> list[Piece]:
    """Read a block with a shell's label: each line is a command until there are signs of output."""
    judged = list(_judge(text, _LINE, shell, tables))
    # Single words and nothing else are answers, passwords or a listing.
    worded = any(" " in piece.text or verdict >= Confidence.LIKELY for piece, verdict in judged)
    worded |= bool(judged) and all(_RUN_HERE.fullmatch(piece.text) for piece, _ in judged)
    least = Confidence.POSSIBLE if worded else Confidence.LIKELY
    commands = []
    for piece, verdict in judged:
        if verdict >= least:
            commands.append(piece)
        elif verdict == Confidence.NO:
            least = Confidence.LIKELY
    has_output = least == Confidence.LIKELY
    return [p for p in commands if not has_output or " " in p.text or is_known(p.text, tables)]


def evident_commands(text: str, tables: Tables) -> list[Piece]:
    """Read a block whose label promises no commands: each line must show that it is one."""
    judged = [
        (piece, verdict)
        for piece, verdict in _judge(text, _CANDIDATE, "bash", tables)
        if verdict >= Confidence.LIKELY
    ]
    # `git status` alone is a command. Deep in other text, a line needs more to go on.
    size = len(text.strip())
    mostly_commands = 3 * sum(len(piece.text) for piece, _ in judged) > size
    return [
        piece
        for piece, verdict in judged
        if verdict == Confidence.CERTAIN
        or mostly_commands
        or (piece.start == 0 and is_known(piece.text.split()[0], tables))
    ]


def commands_among_output(text: str, start: int, stop: int, tables: Tables) -> Iterator[Piece]:
    """Yield the commands that a blank line sets off, for some keep a whole page in one fence."""
    candidate = _CANDIDATE_AFTER_GAP.search(text, start, stop)
    while candidate:
        line = line_from(text, candidate.end())
        end, following = candidate.end() + len(line), None
        if (
            is_known(line.partition(" ")[0], tables)
            and confidence(line, tables) == Confidence.CERTAIN
        ):
            limit = stop if line.endswith("\\") else 0
            command, end, _ = whole_command(text, candidate.end(), limit, "bash")
            yield Piece(text.rfind("\n", 0, candidate.end()) + 1, end, command, "bash")
            following = _CANDIDATE.match(text, end, stop)
        candidate = following or _CANDIDATE_AFTER_GAP.search(text, end, stop)


def commands_among_prose(text: str, tables: Tables) -> Iterator[Piece]:
    """Yield the commands that have lost their fence, as when copied from a web page."""
    for candidate in _CANDIDATE_IN_PROSE.finditer(f"\n{text}"):
        line = re.sub(ENTITY, lambda entity: html.unescape(entity[0]), candidate[1]).rstrip()
        if not line.endswith("\\") and is_unmistakable(line, tables):
            yield Piece(candidate.start(), candidate.end() - 1, line, "bash")


def _judge(
    text: str, lines: re.Pattern[str], shell: str, tables: Tables
) -> Iterator[tuple[Piece, Confidence]]:
    padded, position = f"\n{text}", 0
    allowance = 4 * len(text)  # for reading ahead in vain, which would otherwise be quadratic
    while line := lines.search(padded, position):
        start = line.end() - 1
        command = line_from(text, start)
        end = start + len(command)
        verdict = confidence(command.rstrip("\\`^ "), tables)
        if verdict < Confidence.LIKELY and lines is _LINE and _STATEMENTS[shell].match(command):
            verdict = Confidence.LIKELY
        dialect = "powershell" if verdict and is_powershell(command) else shell
        if verdict:
            limit = len(text) if allowance > 0 else 0
            command, end, reach = whole_command(text, start, limit, dialect)
            allowance -= reach - end
        if "\n" in command:
            verdict = max(verdict, confidence(re.sub(r"[\\`^]?\n\s*", " ", command), tables))
        yield Piece(line.start(), end, command, dialect), verdict
        position = end + 1
