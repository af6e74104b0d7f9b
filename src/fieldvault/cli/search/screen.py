"""Results as text. A terminal gets colour and highlighted matches; a pipe gets the same words."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import click

from fieldvault.cli.base import Session
from fieldvault.cli.console import print_json
from fieldvault.core.terminal import printable
from fieldvault.schemas.store import Source
from fieldvault.serve.snapshot import files_at

T = TypeVar("T")
NOTHING_FOUND = "No results found."
Spans = Callable[[str], Iterable[tuple[int, int]]]


class Screen:
    """Every piece of indexed text passes through `printable` here, before any styling."""

    def __init__(self, sources: Sequence[Source], spans: Spans | None = None) -> None:
        self._sources = sources
        self._is_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        self._spans = spans if self._is_colour else None
        self._lines: list[str] = []

    def rule(self) -> None:
        self._lines += ["", self._styled("=" * 60, dim=True)]

    def line(self, text: str = "") -> None:
        self._lines.append(printable(text))

    def field(self, label: str, value: object, *, marked: bool = False) -> None:
        """Nothing, if there is no value."""
        if value not in (None, ""):
            text = self._marked(str(value)) if marked else printable(str(value))
            self._lines.append(f"{self._styled(f'{label}:', dim=True)} {text}")

    def text(self, text: str, indent: str = "") -> None:
        self._lines += [f"{indent}{line}" for line in self._marked(text).split("\n")]

    def place(self, path: str, line: int) -> None:
        """`path:line`, as an editor or a terminal can open it from here."""
        files = files_at(self._sources, path)
        where = printable(f"{_nearest(files[0]) if len(files) == 1 else path}:{line}")
        self._lines.append(f"{self._styled('Path:', dim=True)} {self._styled(where, fg='cyan')}")

    def table(self, columns: Mapping[str, str], records: Sequence[Mapping[str, Any]]) -> None:
        """`columns` maps each heading to a record's key."""
        rows = [
            [*columns],
            *([printable(str(r[key])) for key in columns.values()] for r in records),
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        head, *body = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        if body:
            self._lines += [head, "-" * (sum(widths) + 2 * len(widths) - 2), *body]

    def __str__(self) -> str:
        return "\n".join(self._lines or [NOTHING_FOUND])

    def _styled(self, text: str, **style: Any) -> str:
        return click.style(text, **style) if self._is_colour else text

    def _marked(self, text: str) -> str:
        pieces, shown = [], 0
        for start, end in self._spans(text) if self._spans else ():
            match = self._styled(printable(text[start:end]), fg="red", bold=True)
            pieces += [printable(text[shown:start]), match]
            shown = end
        return "".join([*pieces, printable(text[shown:])])


def show(
    session: Session, result: T, layout: Callable[[Screen, T], None], spans: Spans | None = None
) -> None:
    if session.json:
        print_json(result)
        return
    screen = Screen(session.settings.store.sources(), spans)
    layout(screen, result)
    click.echo(screen)


def show_table(
    session: Session, columns: Mapping[str, str], records: Sequence[Mapping[str, Any]]
) -> None:
    show(session, records, lambda screen, rows: screen.table(columns, rows))


def _nearest(file: Path) -> Path:
    with suppress(ValueError, FileNotFoundError):  # it lies elsewhere, or this folder was deleted
        return file.relative_to(Path.cwd())
    return file
