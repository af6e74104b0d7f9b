"""What readers and writers of shell history agree on: a run, and what is known of its file."""

from pathlib import Path
from typing import NamedTuple

from fieldvault.core.ids import public_id
from fieldvault.schemas.store import Store


class Run(NamedTuple):
    """One time that a command was run. The first four fields tell it from any other."""

    text: str
    time: int  # seconds since the epoch; 0 if unknown
    file: int
    position: int  # in the file, counting what the shell has dropped; negative if unknown
    cwd: str | None = None
    exit_status: int | None = None
    duration_ms: int | None = None
    host: str | None = None
    runner: str | None = None  # the assistant that ran it; None for the user
    session: int | None = None
    # An old database knows only how often a command ran, and when first and last. Those two times
    # are runs with a total: the last has the whole count, and the first has 0.
    total: int | None = None


CIRCUMSTANCES = ", ".join(Run._fields[4:-1])
SELECT_RUNS = f"""SELECT text, time, file, r.position, {CIRCUMSTANCES}, total
    FROM history_runs r JOIN history ON row = command"""  # a snapshot's, as the fields of Run


class Source(NamedTuple):
    """A history file, as a snapshot knows it."""

    number: int
    name: str  # unique within the store
    shell: str
    redacted: bool


def history_id(text: str) -> int:
    return public_id("history", text)


def file_paths(store: Store) -> Path:
    """Return the JSON file with the path of each history file, by its name in a snapshot."""
    return store.state / "history-files.json"


def bookmarks(store: Store) -> Path:
    """Return the JSON file that says, by a snapshot's `history`, how far it has read each file."""
    return store.state / "history-bookmarks.json"
