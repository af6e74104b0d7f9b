"""Printing a result: text for people, and JSON for scripts."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from fieldvault.cli.base import Session
from fieldvault.core.terminal import notify, printable
from fieldvault.schemas.environment import variable


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2), flush=True)


def say(*lines: str) -> None:
    click.echo(printable("\n".join(lines)))


def report(session: Session, data: object, lines: Iterable[str], if_empty: str = "") -> None:
    """Print `data` with --json, and otherwise `lines`."""
    if session.json:
        print_json(data)
    elif shown := [*lines]:
        say(*shown)
    elif if_empty:
        notify(if_empty)


def report_json(session: Session, data: Any, lines: Iterable[str] | None = None) -> None:
    """Print JSON into a pipe even without --json. A terminal gets `lines`, or an outline."""
    session.json |= not sys.stdout.isatty()
    report(session, data, outline(data) if lines is None else lines)


def outline(data: Any, indent: str = "") -> Iterator[str]:
    """Yield JSON data as lines for people: a table for records, and `key: value` for the rest."""
    if isinstance(data, list):
        yield from (indent + row for row in table({key: key for key in data[0]}, data))
        return
    for key, value in data.items():
        label = f"{indent}{key.replace('_', ' ')}:"
        if value and isinstance(value[0] if isinstance(value, list) else value, dict):
            yield from (label, *outline(value, f"{indent}  "))
        elif value not in (None, [], {}):
            yield f"{label} {', '.join(map(str, value)) if isinstance(value, list) else value}"


def table(columns: Mapping[str, str], records: Iterable[Mapping[str, Any]]) -> list[str]:
    """Return the lines of a table. `columns` maps each heading to a record's key."""
    cells = ([printable(str(record[key])) for key in columns.values()] for record in records)
    rows = [[*columns], *cells]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    head, *body = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return [head, "-" * (sum(widths) + 2 * len(widths) - 2), *body] if body else []


def styled(text: str, **style: Any) -> str:
    """Return the text made safe for a terminal, and in that style if colour is wanted."""
    return click.style(printable(text), **style) if is_colour() else printable(text)


def is_colour() -> bool:
    return sys.stdout.isatty() and not variable("NO_COLOR")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def from_here(file: Path) -> Path:
    """Return a path from the working folder, if the file lies under it."""
    with suppress(ValueError, FileNotFoundError):  # it lies elsewhere, or this folder was deleted
        return file.relative_to(Path.cwd())
    return file


def from_home(file: Path) -> str:
    """Return a path as people write it, with `~` for the home folder."""
    return str("~" / file.relative_to(Path.home()) if file.is_relative_to(Path.home()) else file)
