"""What a check is given, and what it says."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from fieldvault.schemas.settings import Settings
from fieldvault.serve.picker.script import location_flags

Level = Literal["ok", "advice", "problem"]


class Subject(NamedTuple):
    settings: Settings | None  # None if they cannot be read
    project: Path
    program: str
    location: Mapping[str, str | None]

    def command(self, *words: object) -> str:
        """Return a command line as the user must type it to reach the store being checked."""
        return shlex.join([self.program, *location_flags(self.location), *map(str, words)])

    def run(self, *words: object) -> str:
        """Return the advice to run that command. Nothing is run."""
        return f"Run `{self.command(*words)}`."


class Finding(NamedTuple):
    level: Level
    message: str
    fix: str | None


def ok(message: str) -> Finding:
    return Finding("ok", message, None)


def advice(message: str, fix: str) -> Finding:
    """Something optional is not set up, or could be better."""
    return Finding("advice", message, fix)


def problem(message: str, fix: str) -> Finding:
    """Something that was set up does not work."""
    return Finding("problem", message, fix)
