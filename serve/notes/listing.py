"""Orders for whole vaults. They hold rows, so that a page reads only the notes that it shows."""

from unicodedata import combining, normalize

from fieldvault.serve.notes.note import Note, each_note
from fieldvault.serve.search.scope import Scope, rows_in
from fieldvault.serve.snapshot import Snapshot


def by_title(snapshot: Snapshot, tag: str | None = None) -> list[Note]:
    return list(each_note(snapshot, rows_by_title(snapshot, tag)))


def rows_by_title(snapshot: Snapshot, tag: str | None = None) -> list[int]:
    """As a dictionary would sort them, whatever this machine's locale. Ties go by id."""
    rows = snapshot.derived(_rows_by_title)
    return list(filter(rows_in(snapshot, Scope(tag=tag).notes).__contains__, rows)) if tag else rows


def rows_by_id(snapshot: Snapshot) -> list[int]:
    return list(snapshot.derived(_titles_by_id))


def _titles_by_id(snapshot: Snapshot) -> dict[int, str]:
    without_extension = "substr(path, 1, length(path) - 3)"
    return dict(
        snapshot.db.execute(
            f"SELECT row, title FROM documents ORDER BY {without_extension}, sha256"
        )
    )


def _rows_by_title(snapshot: Snapshot) -> list[int]:
    titles = snapshot.derived(_titles_by_id)
    return sorted(titles, key=lambda row: _unaccented(titles[row].casefold()))


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    return "".join(letter for letter in normalize("NFKD", text) if not combining(letter))
