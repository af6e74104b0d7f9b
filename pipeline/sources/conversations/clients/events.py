"""What a row of a transcript can say, whichever client wrote it."""

from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

Row = dict[str, Any]


class Turn(NamedTuple):
    """Something that was said, or a command that was run."""

    key: str  # a later turn with the same key replaces it; "" if the client gives none
    time: int  # seconds since the epoch; 0 if unknown
    role: Literal["user", "assistant", "command"]
    text: str
    cwd: str = ""  # may be relative to the conversation's folder
    call: str = ""  # how a command's result will name it
    description: str = ""  # the assistant's own label for a command
    by_user: bool = False  # a command that the user typed into the client


class Result(NamedTuple):
    """How the latest command with this `call` ended. It replaces only an unfinished result."""

    call: str
    exit_status: int | None
    output: str = ""
    duration_ms: int | None = None
    rest_in: str = ""  # a file with the whole output, in the folder named after the transcript


class Folder(NamedTuple):
    """Where the conversation goes on from here."""

    path: str


class Title(NamedTuple):
    text: str


class Unknown(Exception):
    """A row of a type or a shape that the client is not known to write."""


Event = Turn | Result | Folder | Title


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def integer(value: object) -> int | None:
    """Return the value if SQLite and a JavaScript client can both hold it as a whole number."""
    return value if type(value) is int and abs(value) < 2**53 else None


def time_of(row: Row) -> int:
    """Return the second of the row's ISO 8601 `timestamp`, or 0."""
    try:
        moment = datetime.fromisoformat(string(row.get("timestamp")))
    except ValueError:
        return 0
    is_plausible = 1970 < moment.year < 3000
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()) if is_plausible else 0


def text_of(content: object) -> str:
    """Return a message's text, given as a string or as blocks, without pictures or reasoning."""
    if not isinstance(content, list):
        return string(content)
    blocks = (block for block in content if isinstance(block, dict) and not block.get("thought"))
    return "\n\n".join(filter(None, (string(block.get("text")) for block in blocks)))


def between(text: str, tag: str) -> str:
    """Return what the first `<tag>` holds, or ""."""
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def without(text: str, *tags: str) -> str:
    """Return the text less each of these elements, which clients add for the model to read."""
    for tag in tags:
        first, *opened = text.split(f"<{tag}>")
        parts = (part.partition(f"</{tag}>") for part in opened)
        text = first + "".join(after if end else f"<{tag}>{held}" for held, end, after in parts)
    return text
