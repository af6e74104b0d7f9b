"""The tool calls in a session's transcript, read from its end."""

import json
import mmap
import os
from collections.abc import Iterator
from typing import Any

MAX_SCANNED_BYTES = 256 * 2**20

ToolUse = tuple[str, dict[str, Any]]  # name, input


def open_transcript(path: object) -> mmap.mmap:
    """Map a transcript into memory. Raises OSError or ValueError if it is missing or empty."""
    if not (isinstance(path, str) and os.path.isabs(path) and path.endswith(".jsonl")):
        raise ValueError("not a transcript's path")
    if not os.path.isfile(path):  # opening a pipe would wait for ever
        raise FileNotFoundError(path)
    with open(path, "rb") as stream:
        return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)


def tool_uses(transcript: mmap.mmap) -> Iterator[ToolUse]:
    """Yield the tool calls, newest first. Results, most of the file, are never parsed."""
    floor = max(0, len(transcript) - MAX_SCANNED_BYTES)
    position = len(transcript)
    while (found := transcript.rfind(b'"tool_use"', floor, position)) >= 0:
        end = transcript.find(b"\n", found)
        position = transcript.rfind(b"\n", 0, found) + 1
        yield from reversed(_uses_in(transcript[position : end if end >= 0 else None]))


def _uses_in(line: bytes) -> list[ToolUse]:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        return []
    message = as_object(as_object(entry).get("message", entry))
    content = message.get("content")
    if message.get("role", "assistant") != "assistant" or not isinstance(content, list):
        return []
    return [
        (block["name"], as_object(block.get("input")))
        for block in map(as_object, content)
        if block.get("type") == "tool_use" and isinstance(block.get("name"), str)
    ]


def as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
