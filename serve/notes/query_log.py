"""What assistants searched for, kept on request to show what the notes fail to answer."""

import json
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from fieldvault.core.durable import private_folder
from fieldvault.core.errors import VaultError
from fieldvault.schemas.environment import is_on
from fieldvault.schemas.settings import Settings
from fieldvault.serve.notes.records import timestamp

ROTATE_AT_BYTES = 10 * 2**20
_WEAK_COVERAGE = 0.5

Entry = dict[str, Any]


def log_files(settings: Settings) -> tuple[Path, Path]:
    """Return the rotated log, and then the one being written."""
    return settings.store.root / "query-log.jsonl.1", settings.store.root / "query-log.jsonl"


def is_enabled() -> bool:
    return is_on("VAULT_QUERY_LOG")


def record(settings: Settings, entry: Entry) -> None:
    """Append a redacted entry. A failure only warns: no search fails for want of its log."""
    from fieldvault.guard.detect import detector_for

    older, newest = log_files(settings)
    try:
        entry = _redacted(
            {"timestamp": timestamp(datetime.now(UTC)), **entry}, detector_for(settings).redact
        )
        private_folder(newest.parent)
        with suppress(FileNotFoundError):
            if newest.stat().st_size >= ROTATE_AT_BYTES:
                newest.replace(older)
        # One unbuffered write, so that the lines of several servers do not interleave.
        with open(newest, "ab", 0, opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
            log.write(json.dumps(entry).encode() + b"\n")
    except (OSError, VaultError) as error:
        _warn_once(f"Searches are not being logged: {error}")


def _redacted(value: Any, redact: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(inner, redact) for key, inner in value.items()}
    if isinstance(value, list):
        return [_redacted(inner, redact) for inner in value]
    return redact(value) if isinstance(value, str) else value


@cache
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)


def entries(settings: Settings) -> Iterator[Entry]:
    """Yield the entries, oldest first, without the lines that a crash or an editor has spoilt."""
    for file in filter(Path.exists, log_files(settings)):
        for line in file.read_bytes().splitlines():
            with suppress(ValueError, RecursionError):
                match entry := json.loads(line):
                    case {"timestamp": str(), "tool": str(), "query": str(), "resultCount": int()}:
                        numbers = (entry.setdefault("topScore", None), entry.get("coverage"))
                        if all(isinstance(number, int | float | None) for number in numbers):
                            yield entry


def is_miss(entry: Entry, min_score: float) -> bool:
    """Whether a search found nothing good.

    Keyword scores have no scale, so those hits are judged by the share of words they hold.
    """
    if not entry["resultCount"]:
        return True
    if entry.get("coverage") is not None:
        return bool(entry["coverage"] <= _WEAK_COVERAGE)
    return entry["topScore"] is not None and bool(entry["topScore"] < min_score)


def grouped(misses: list[Entry]) -> list[dict[str, Any]]:
    """Sum up the misses of each query, the most frequent first."""
    groups: dict[str, list[Entry]] = {}
    for entry in misses:
        groups.setdefault(entry["query"].strip().lower(), []).append(entry)
    return [
        {
            "query": query,
            "count": len(group),
            "firstSeen": min(entry["timestamp"] for entry in group),
            "lastSeen": max(entry["timestamp"] for entry in group),
            "bestTopScore": max(
                (entry["topScore"] for entry in group if entry["topScore"] is not None),
                default=None,
            ),
            "tools": sorted({entry["tool"] for entry in group}),
        }
        for query, group in sorted(groups.items(), key=lambda item: (-len(item[1]), item[0]))
    ]
