"""The hits of `vault find` at a terminal: numbered, and fitted to one screen."""

import re
import textwrap
from collections.abc import Callable
from os import terminal_size
from unicodedata import combining, east_asian_width

from fieldvault.cli.console import styled
from fieldvault.cli.search.screen import Screen
from fieldvault.core.terminal import printable
from fieldvault.schemas.formats import place_in
from fieldvault.schemas.kinds import KINDS
from fieldvault.serve.search.hybrid.federation import LOCAL
from fieldvault.serve.search.paging import Record

TOO_LARGE = "Too large for --max-chars: read it with `vault show`."
Window = Callable[[str, int], str]  # that many characters of a text, round its best match
_INDENT = " " * 4
_SPARE_ROWS = 4  # for the command line, a notice and the next prompt
_MOST_TEXT_ROWS = 3
_SHORTEST_PIECE = 12  # of a title or a purpose; any less says nothing


def numbered(screen: Screen, hits: list[Record], window: Window, size: terminal_size) -> None:
    """Give each hit a line of text and one of its origin, and more text if the screen has room."""
    width = max(size.columns - len(_INDENT), 2 * _SHORTEST_PIECE)
    rows = (size.lines - _SPARE_ROWS) // max(len(hits), 1)
    has_gaps = rows > _MOST_TEXT_ROWS
    text_rows = max(1, min(rows - 1 - has_gaps, _MOST_TEXT_ROWS))
    for number, hit in enumerate(hits, 1):
        if hit["kind"] == "reference":
            lines = [TOO_LARGE]
        elif "command" in (KINDS[hit["kind"]].reads_as, hit.get("role")):
            lines = [*_command(screen, hit, width, text_rows), _origin(screen, hit, width)]
        elif hit.get("role") == "output":
            lines = [*_output(screen, hit, window, width, text_rows), _origin(screen, hit, width)]
        else:
            lines = [*_prose(screen, hit, window, width, text_rows), _origin(screen, hit, width)]
        screen.lines += [""] if has_gaps and number > 1 else []
        screen.lines.append(f"{styled(str(number).rjust(2).ljust(4), fg='yellow')}{lines[0]}")
        screen.lines += [_INDENT + line for line in lines[1:]]


def _command(screen: Screen, hit: Record, width: int, rows: int) -> list[str]:
    """Return the command, and its purpose beside it or below it, as far as there is room."""
    text, purpose = _one_line(hit["snippet"], " ↵ "), _one_line(hit["purpose"] or "").rstrip(":")
    pieces = [text] if _width(text) <= width else _wrapped(text, width, rows)
    lines = [screen.marked(piece, bold=True) for piece in pieces]
    room = width - _width(pieces[-1]) - len("  # ")
    if purpose and len(lines) < rows and _width(purpose) > room:
        lines.append(styled(clipped(f"# {purpose}", width), dim=True))
    elif purpose and room >= _SHORTEST_PIECE:
        lines[-1] += styled(f"  # {clipped(purpose, room)}", dim=True)
    return lines


def _prose(screen: Screen, hit: Record, window: Window, width: int, rows: int) -> list[str]:
    text = window(_one_line(hit["snippet"]), width * rows)
    shown = re.sub(r"^\.{3}|\.{3}$", "…", text)
    return [*map(screen.marked, _wrapped(shown, width, rows))]


def _output(screen: Screen, hit: Record, window: Window, width: int, rows: int) -> list[str]:
    """Return what a command printed and, if there is room, what was run next: often the cure."""
    if rows == 1 or not hit["next_command"]:
        return _prose(screen, hit, window, width, rows)
    then = clipped(f"# run next: {_one_line(hit['next_command'], ' ↵ ')}", width)
    return [*_prose(screen, hit, window, width, rows - 1), styled(then, dim=True)]


def _origin(screen: Screen, hit: Record, width: int) -> str:
    """Return the title, the date and `path:line`. The place is cut last, for it is clicked."""
    status = f"exit {hit['exit_status']}" if hit.get("exit_status") else None
    vault = None if hit["vault"] == LOCAL else f"in {hit['vault']}"
    runner = None if hit.get("runner") == "user" else hit.get("runner")
    stated = (hit.get("date") or "")[:10], status, runner, vault
    facts = [printable(fact) for fact in stated if fact]
    room = width - sum(_width(fact) + len(" · ") for fact in facts)
    title = _one_line(hit["title"] or hit.get("cwd") or "")
    place = _one_line(place_of(screen, hit))
    if hit["line"] and _width(place) > room - min(_width(title), _SHORTEST_PIECE) - len(" · "):
        place = min(place, _one_line(hit["path"] + _within(hit)), key=len)
    place = clipped(place[::-1], room)[::-1]
    room -= _width(place) + len(" · ")
    if title and room >= min(_width(title), _SHORTEST_PIECE):
        facts.insert(0, clipped(title, room))
    return styled("".join(f"{fact} · " for fact in facts), dim=True) + styled(place, fg="cyan")


def place_of(screen: Screen, hit: Record) -> str:
    """Return `path:line` as it opens from here, or the name of a history file."""
    if not hit["line"]:
        return str(hit["path"])
    return f"{screen.file(hit['path']) if hit['vault'] == LOCAL else hit['path']}{_within(hit)}"


def _within(hit: Record) -> str:
    return place_in(hit["path"], hit["line"], hit["section"])


def _one_line(text: str, line_break: str = " ") -> str:
    return line_break.join(filter(None, map(str.strip, printable(text).expandtabs(1).split("\n"))))


def _wrapped(text: str, width: int, rows: int) -> list[str]:
    characters = width * len(text) // max(_width(text), 1)  # fewer, if they are wide
    lines = textwrap.wrap(text, max(characters, 1), break_on_hyphens=False) or [""]
    if len(lines) > rows:  # the last row takes all that is left, up to the edge
        lines[rows - 1 :] = [" ".join(lines[rows - 1 :]) if rows > 1 else text]
    return [clipped(line, width) for line in lines]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if combining(each) else 1 + (east_asian_width(each) in "WF") for each in text)


def clipped(text: str, width: int) -> str:
    """Return what fits in that many columns, with an ellipsis if it is not all."""
    if _width(text) <= width:
        return text
    text = text[: max(width - 1, 0)]
    while text and _width(text) >= width:
        text = text[:-1]
    return f"{text}…"
