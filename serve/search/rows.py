"""Reading a row of any kind: its text, and what a hit says of it."""

from typing import Any

from fieldvault.schemas.kinds import Kind
from fieldvault.serve.snapshot import Snapshot


def chunk_text(snapshot: Snapshot, document: int, start: int, end: int) -> str:
    return snapshot.text(document)[start:end].decode(errors="replace")


def read_row(snapshot: Snapshot, kind: Kind, row: int) -> tuple[str, dict[str, Any]]:
    """Return a row's text, and the keys that its kind shows."""
    select = kind.select(*kind.shown.values(), kind.text or "t.document, t.start, t.end")
    values = snapshot.db.execute(f"{select} WHERE t.row = ?", (row,)).get
    text = values[-1] if kind.text else chunk_text(snapshot, *values[-3:])
    return text, dict(zip(kind.shown, values, strict=False))


def searched_text(snapshot: Snapshot, kind: Kind, row: int) -> str:
    """Return the text in which a query's literal words are looked for: the row and its label."""
    text, shown = read_row(snapshot, kind, row)
    labels = ("section", "title") if kind.reads_as == "prose" else ("purpose",)
    return "\n".join([text, *filter(None, map(shown.get, labels))])


def size_of(snapshot: Snapshot, kind: Kind) -> int:
    """Return how many rows a kind has. A snapshot from before the kind was added has none."""
    return int(snapshot.manifest["counts"].get(kind.table, 0))


def index_columns(snapshot: Snapshot, kind: Kind) -> list[str]:
    """Return the columns of a kind's index, of which an older snapshot has fewer."""
    return [name for _, name, *_ in snapshot.db.execute(f"PRAGMA table_info({kind.fts})")]
