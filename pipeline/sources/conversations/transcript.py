"""Reading the new end of a transcript, as events with their line numbers."""

import json
import os
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from fieldvault.core.errors import BadInput
from fieldvault.pipeline.sources.conversations.clients import CLIENTS
from fieldvault.pipeline.sources.conversations.clients.events import (
    Event,
    Folder,
    Result,
    Row,
    Unknown,
)
from fieldvault.pipeline.sources.conversations.kept import File
from fieldvault.pipeline.sources.conversations.redaction import GAP

MAX_ROW_BYTES = 32_000_000  # room for a few pasted pictures
_ANCHOR_BYTES = 256
_ROWS_TO_RECOGNISE = 1_000  # a file that shows no client by then is no transcript
_SAVED_OUTPUT_BYTES = 20_000
_FOLDER_BYTES = 4_096


class Transcript:
    """One file, open at the place where the last reading stopped. `file` follows the reading."""

    def __init__(self, path: Path, stream: BinaryIO, file: File, counts: Counter[str]) -> None:
        self.path = path
        self.file = file
        self._stream = stream
        self._counts = counts
        # Gemini CLI once rewrote a session as one object, which may span lines.
        self._is_one_object = path.suffix == ".json" and not _is_json_lines(stream)
        if self._is_one_object or self._anchor(file.offset) != file.anchor:
            self.file = File(file.key)

    def events(self) -> Iterator[tuple[int, Event]]:
        """Yield what the unread rows say, or raise BadInput if this is no transcript."""
        early: list[tuple[int, Row | None]] = []  # until a row shows which client wrote the file
        for numbered in self._rows():
            early.append(numbered)
            if not self.file.client:
                yield from self._recognise(*numbered)
            if self.file.client:
                yield from (event for row in early for event in self._events_of(*row))
                early.clear()
            elif len(early) == _ROWS_TO_RECOGNISE:
                break
        if not self.file.client:
            self.file = File(self.file.key)
            if early and not all(_is_bookkeeping(row) for _, row in early):
                raise BadInput(self._why_unreadable())
        self.file = self.file._replace(anchor=self._anchor(self.file.offset))

    def saved_output(self, result: Result) -> str:
        """Return a result's output, with its end from the file in which the client saved it."""
        saved = self.path.with_suffix("") / result.rest_in
        if not result.rest_in or not os.path.isfile(saved) or os.path.islink(saved):
            return result.output
        with saved.open("rb") as stream:
            stream.seek(max(0, saved.stat().st_size - _SAVED_OUTPUT_BYTES))
            return f"{result.output}{GAP}{stream.read().decode(errors='replace')}"

    def _rows(self) -> Iterator[tuple[int, Row | None]]:
        """Yield each row, or None for a damaged one. A last line that is unfinished waits."""
        stream, offset, number = self._stream, self.file.offset, self.file.lines
        stream.seek(offset)
        if self._is_one_object:
            yield 1, _parsed(stream.read(MAX_ROW_BYTES))
            return
        while line := stream.readline(MAX_ROW_BYTES):
            row, end = _parsed(line), line
            while len(end) == MAX_ROW_BYTES and not end.endswith(b"\n"):
                end = stream.readline(MAX_ROW_BYTES)
            if not end.endswith(b"\n"):
                # It is read again with its line break, and then replaces itself.
                if row is not None or not (self.file.client or line.startswith(b"{")):
                    yield number + 1, row
                elif line.strip():
                    self._counts["unfinished_lines"] += 1
                break
            offset, number = stream.tell(), number + 1
            if not line.isspace():
                yield number, row
        self.file = self.file._replace(offset=offset, lines=number)

    def _recognise(self, line: int, row: Row | None) -> Iterator[tuple[int, Event]]:
        client = next((one for one in CLIENTS.values() if row and one.recognises(row)), None)
        if client is None:
            return
        self.file = self.file._replace(client=client.name)
        for folder in self.path.parents[1:3] if client.folder_file else ():
            if os.path.isfile(named := folder / client.folder_file):
                with named.open(encoding="utf-8-sig", errors="replace") as stream:
                    yield line, Folder(stream.read(_FOLDER_BYTES).strip())
                return

    def _events_of(self, line: int, row: Row | None) -> list[tuple[int, Event]]:
        if row is None:
            self._counts["damaged_rows"] += 1
            return []
        try:
            return [(line, event) for event in CLIENTS[self.file.client].events(row)]
        except (Unknown, ValueError, RecursionError):  # the last two from JSON inside a string
            self._counts["unknown_rows"] += 1
            return []

    def _anchor(self, offset: int) -> int:
        self._stream.seek(max(0, offset - _ANCHOR_BYTES))
        return zlib.crc32(self._stream.read(min(offset, _ANCHOR_BYTES)))

    def _why_unreadable(self) -> str:
        self._stream.seek(0)
        if b"\0" in self._stream.read(_ANCHOR_BYTES):
            return "it is binary or UTF-16, and a transcript is UTF-8"
        return "it is not a transcript of Claude Code, Codex or Gemini CLI, with one row a line"


def _parsed(line: bytes) -> Row | None:
    try:
        row = json.loads(line.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def _is_json_lines(stream: BinaryIO) -> bool:
    stream.seek(0)
    return _parsed(stream.readline(MAX_ROW_BYTES)) is not None and bool(stream.read(8).strip())


def _is_bookkeeping(row: Row | None) -> bool:
    """Whether some client knows the row. Claude Code writes a few before anything is said."""
    for client in CLIENTS.values() if row else ():
        try:
            [*client.events(row or {})]
        except (Unknown, ValueError, RecursionError):
            continue
        return True
    return False
