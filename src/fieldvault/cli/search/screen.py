"""Results as text. A terminal gets colour and highlighted matches; a pipe gets the same words."""

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import click

from fieldvault.cli.base import Session
from fieldvault.cli.console import from_here, from_home, is_colour, print_json, styled
from fieldvault.core.terminal import printable
from fieldvault.schemas.store import Source
from fieldvault.serve.snapshot import files_at

T = TypeVar("T")
NOTHING_FOUND = "No results found."
Spans = Callable[[str], Iterable[tuple[int, int]]]


class Screen:
    """The lines to print. All indexed text passes through `printable` here, before any styling."""

    def __init__(self, session: Session, spans: Spans | None = None) -> None:
        self.lines: list[str] = []
        self._store = session.settings.store
        self._spans = spans if is_colour() else None

    @cached_property
    def _sources(self) -> list[Source]:
        return self._store.sources()

    def rule(self) -> None:
        self.lines += ["", styled("=" * 60, dim=True)]

    def line(self, text: str = "") -> None:
        self.lines.append(printable(text))

    def field(self, label: str, value: object, *, marked: bool = False) -> None:
        """Add `label: value`, unless there is no value."""
        if value not in (None, ""):
            text = self.marked(str(value)) if marked else printable(str(value))
            self.lines.append(f"{styled(f'{label}:', dim=True)} {text}")

    def text(self, text: str, indent: str = "") -> None:
        self.lines += [f"{indent}{line}" for line in self.marked(text).split("\n")]

    def place(self, path: str, line: int) -> None:
        where = styled(f"{self.file(path)}:{line}", fg="cyan")
        self.lines.append(f"{styled('Path:', dim=True)} {where}")

    def file(self, path: str) -> str:
        """Return a note's path in the form that an editor or a terminal can open from here."""
        if Path(path).is_absolute():  # a transcript's
            return from_home(Path(path))
        files = files_at(self._sources, path)
        return str(from_here(files[0])) if len(files) == 1 else path

    def marked(self, text: str, **style: Any) -> str:
        """Return the text in a style, with the query's words standing out."""
        plain = (lambda text: styled(text, **style)) if style else printable
        pieces, shown = [], 0
        for start, end in self._spans(text) if self._spans else ():
            pieces += [plain(text[shown:start]), styled(text[start:end], fg="red", bold=True)]
            shown = end
        return "".join([*pieces, plain(text[shown:])])


def show(
    session: Session, result: T, layout: Callable[[Screen, T], None], spans: Spans | None = None
) -> None:
    """Print a result as JSON, or as `layout` draws it."""
    if session.json:
        return print_json(result)
    screen = Screen(session, spans)
    layout(screen, result)
    return click.echo("\n".join(screen.lines or [NOTHING_FOUND]))
