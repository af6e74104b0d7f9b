"""What every format yields, and the repairs that they share."""

import re
from typing import Any, NamedTuple
from zlib import crc32

_LATEST_POSSIBLE = 4_102_444_800  # 2100; fixed, so that a parse never depends on the clock
_MAX_FOLDER_CHARACTERS = 4096
CONTROLS = "\x00-\x08\x0b-\x1f\x7f"
# A terminal's sequence goes whole: a colour, or the brackets around a paste.
_CONTROL = re.compile(f"\x1b\\[[0-9;]*[m~]|[{CONTROLS}]")


class Circumstances(NamedTuple):
    """What a source knows of a run besides its time. Each is None where it is unknown."""

    cwd: str | None = None
    exit_status: int | None = None
    duration_ms: int | None = None
    host: str | None = None
    runner: str | None = None  # the assistant that ran it; None for the user
    session: int | None = None  # tells terminals apart


UNKNOWN = Circumstances()


class Entry(NamedTuple):
    command: str
    time: int | None  # seconds since the epoch
    damaged: bool
    circumstances: Circumstances = UNKNOWN


def entry(command: bytes, stamp: bytes | None = None, known: Circumstances = UNKNOWN) -> Entry:
    """Save what can be saved: stray control bytes are dropped, an impossible date is unknown."""
    text = command.decode(errors="replace")
    controls = 0
    if not text.isprintable():
        text, controls = _CONTROL.subn("", text)
    time = int(stamp) if stamp and len(stamp) <= 10 and stamp.isdigit() else 0
    possible = 0 < time < _LATEST_POSSIBLE
    damaged = controls > 0 or "\ufffd" in text or (stamp is not None and not possible)
    return Entry(text.strip(), time if possible else None, damaged, known)


def circumstances(
    cwd: bytes | None,
    exit_status: Any,
    duration_ms: Any,
    host: bytes | None,
    runner: bytes | None,
    session: bytes | None,
) -> Circumstances:
    """Make circumstances of a source's own values. One of the wrong type is unknown."""
    folder = _label(cwd)
    return Circumstances(
        folder and (folder.rstrip("/\\") or folder),
        _whole(exit_status),
        _whole(duration_ms),
        _label(host),
        _label(runner),
        crc32(session) if session else None,
    )


def _label(value: bytes | None) -> str | None:
    return entry(value[:_MAX_FOLDER_CHARACTERS]).command or None if value else None


def _whole(value: object) -> int | None:
    return int(value) if isinstance(value, int | float) and abs(value) < 2**53 else None
