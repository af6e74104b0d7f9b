"""Lint's findings for a person, a script or GitHub Actions."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import click

from fieldvault.cli.base import Session, command
from fieldvault.cli.console import counted, report
from fieldvault.cli.options import options_of
from fieldvault.schemas.tools.notes import LINT
from fieldvault.serve.tools.toolsets import call

_IN_MESSAGE = {ord(mark): f"%{ord(mark):02X}" for mark in "%\r\n"}
_IN_PROPERTY = {ord(mark): f"%{ord(mark):02X}" for mark in "%\r\n:,"}


@command("lint")
@click.option(
    "--format",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    help="`github` prints annotations for GitHub Actions.",
)
@options_of(LINT, bounded=True)
def lint_command(session: Session, /, format: str, **ages: int) -> None:
    """Check links, front matter, structure and age. Exits 1 if there is an error."""
    findings = call(LINT, session.vault, ages)
    session.json |= format == "json"
    report(session, findings, (_annotations if format == "github" else _text)(findings))
    if any(finding["level"] == "error" for finding in findings):
        raise click.exceptions.Exit(1)


def _text(findings: list[dict[str, Any]]) -> Iterator[str]:
    for finding in findings:
        place = f"{_from_here(finding['file'])}:{finding['line']}"
        yield f"{place}: {finding['level']} {finding['code']}: {finding['message']}"
    levels = Counter(finding["level"] for finding in findings)
    errors, warnings = counted(levels["error"], "error"), counted(levels["warning"], "warning")
    yield f"{errors}, {warnings}, {levels['info']:,} info"


def _annotations(findings: list[dict[str, Any]]) -> Iterator[str]:
    for finding in findings:
        level = "notice" if finding["level"] == "info" else finding["level"]
        file = _from_here(finding["file"]).translate(_IN_PROPERTY)
        where = f"file={file},line={finding['line']},title=claude-code-vault/{finding['code']}"
        yield f"::{level} {where}::{finding['message'].translate(_IN_MESSAGE)}"


def _from_here(file: str) -> str:
    with suppress(ValueError):  # on another drive
        file = os.path.relpath(file)
    return file.replace(os.sep, "/")
