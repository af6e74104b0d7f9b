"""Looking for secrets in files and in old transcripts. Nothing is stored, and no value is kept."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from fieldvault.core.errors import BadInput
from fieldvault.core.text import decode
from fieldvault.guard.redact.conceal import Concealer
from fieldvault.guard.redact.json_strings import JsonStrings
from fieldvault.guard.redact.placeholders import placeholder

MAX_FILE_BYTES = 256_000_000
_UNWALKED = frozenset({".git", ".hg", ".venv", "node_modules", "__pycache__"})


class Leak(NamedTuple):
    path: str
    line: int
    secret: str  # its placeholder if it is stored, or else its kind


class Report(NamedTuple):
    files: int
    leaks: list[Leak]
    skipped: dict[str, str]  # why, by path


def scan(paths: Iterable[Path], concealer: Concealer) -> Report:
    files = 0
    leaks: list[Leak] = []
    skipped: dict[str, str] = {}
    for path in (file for named in paths for file in _walk(named, skipped)):
        try:
            found = dict.fromkeys(_secrets(path, _text(path), concealer))
        except (BadInput, OSError) as error:
            skipped[str(path)] = getattr(error, "strerror", None) or str(error)
            continue
        files += 1
        leaks += (Leak(str(path), line, secret) for line, secret in found)
    return Report(files, leaks, skipped)


def _walk(path: Path, skipped: dict[str, str]) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return

    def unreadable(error: OSError) -> None:
        skipped[error.filename] = str(error.strerror)

    for folder, folders, names in os.walk(path, onerror=unreadable):
        folders[:] = sorted(set(folders) - _UNWALKED)
        yield from filter(Path.is_file, (Path(folder, name) for name in sorted(names)))


def _text(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise BadInput(f"over {MAX_FILE_BYTES:,} bytes")
    return decode(path.read_bytes())  # binary files too: some assistants keep chats in SQLite


def _secrets(path: Path, text: str, concealer: Concealer) -> Iterator[tuple[int, str]]:
    if path.suffix.lower() not in (".jsonl", ".ndjson"):
        yield from _in_text(text, concealer)
        return
    # A transcript's strings are searched unescaped, as the model saw them.
    for number, line in enumerate(text.split("\n"), 1):
        try:
            record = JsonStrings(json.loads(line)).text
        except (ValueError, RecursionError):
            record = line
        yield from ((number, secret) for _, secret in _in_text(record, concealer))


def _in_text(text: str, concealer: Concealer) -> Iterator[tuple[int, str]]:
    line, counted = 1, 0
    for secret in concealer.find(text):
        line, counted = line + text.count("\n", counted, secret.start), secret.start
        alias = concealer.known and concealer.known.alias_of(text[secret.start : secret.end])
        yield line, placeholder(alias) if alias else secret.name
