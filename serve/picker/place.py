"""The file and line that a reference names, as the file is today."""

from pathlib import Path

from fieldvault.core.errors import BadInput, NotFound
from fieldvault.core.text import decode
from fieldvault.serve.search.hybrid.federation import LOCAL, member
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.snapshot.references import parse_reference


def place_of(vault: Vault, reference: str) -> tuple[Path, int]:
    named = parse_reference(reference)
    reading = f"`vault context {reference.strip().partition('@')[0]}` shows the indexed text."
    if named.kind == "history":
        raise BadInput("A line of history is in no note.", reading)
    snapshot = member(vault, named.vault or LOCAL).snapshot()
    select = (
        "SELECT row, path, sha256, 1 FROM documents t"
        if named.kind == "document"
        else f"SELECT d.row, path, sha256, line FROM {named.kind}s t"
        " JOIN documents d ON d.row = t.document"
    )
    found = snapshot.db.execute(f"{select} WHERE t.id = ?", (named.id,)).fetchone()
    if found is None:
        raise NotFound(
            f"No {named.kind} has the id {named.id}.", "Search again for a current reference."
        )
    document, path, sha256, line = found
    file = snapshot.locate(path, sha256)
    if file is None:
        raise NotFound(f"The file {path} is no longer in any source folder.", reading)
    is_too_large = file.stat().st_size > vault.settings.values["index.max_file_bytes"]
    if named.kind == "document" or is_too_large:
        return file, line
    indexed = snapshot.text(document).decode().split("\n")[line - 1]
    return file, _line_today(decode(file.read_bytes()), indexed, line)


def _line_today(text: str, indexed: str, line: int) -> int:
    """Edits since the last build may have moved it."""
    same = [number for number, now in enumerate(text.split("\n"), 1) if now == indexed]
    return min(same, key=lambda number: abs(number - line), default=line)
