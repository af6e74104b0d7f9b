"""What every format yields, and the repairs that they share."""

import re
from typing import NamedTuple

_LATEST_POSSIBLE = 4_102_444_800  # 2100; fixed, so that a parse never depends on the clock
CONTROLS = "\x00-\x08\x0b-\x1f\x7f"
# A terminal's sequence goes whole: a colour, or the brackets around a paste.
_CONTROL = re.compile(f"\x1b\\[[0-9;]*[m~]|[{CONTROLS}]")


class Entry(NamedTuple):
    command: str
    time: int | None  # seconds since the epoch
    damaged: bool


def entry(command: bytes, stamp: bytes | None = None) -> Entry:
    """Save what can be saved: stray control bytes are dropped, an impossible date is unknown."""
    text = command.decode(errors="replace")
    controls = 0
    if not text.isprintable():
        text, controls = _CONTROL.subn("", text)
    time = int(stamp) if stamp and len(stamp) <= 10 and stamp.isdigit() else 0
    possible = 0 < time < _LATEST_POSSIBLE
    damaged = controls > 0 or "\ufffd" in text or (stamp is not None and not possible)
    return Entry(text.strip(), time if possible else None, damaged)
