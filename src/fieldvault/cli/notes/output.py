"""A result as JSON or as text."""

from collections.abc import Iterable

import click

from fieldvault.cli.base import Session
from fieldvault.cli.console import print_json
from fieldvault.core.terminal import notify, printable


def show(session: Session, value: object, lines: Iterable[str], if_empty: str = "") -> None:
    if session.json:
        print_json(value)
    elif text := "\n".join(lines):
        click.echo(printable(text))
    elif if_empty:
        notify(if_empty)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
