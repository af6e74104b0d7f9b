"""Opening a hit in the user's editor: its file, its line as it is today, and the arguments."""

import os
import shlex
import shutil
from pathlib import Path

from fieldvault.core.errors import BadInput, NotFound
from fieldvault.core.text import decode
from fieldvault.schemas.environment import variable
from fieldvault.serve.search.hybrid.federation import LOCAL, member
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.snapshot.references import parse_reference

_STYLES = {
    "+{line} {file}": "vi vim nvim gvim mvim view nano pico emacs emacsclient mg micro kak joe"
    " gedit editor sensible-editor",
    "--goto {file}:{line}": "code code-insiders codium cursor windsurf",
    "{file}:{line}": "subl sublime_text hx helix zed",
    "--line {line} {file}": "kate mate idea pycharm",
}


def editor_words() -> list[str]:
    """Return the editor and its own arguments, as in `code --wait`. No shell reads them."""
    stated = variable("VISUAL").strip() or variable("EDITOR").strip()
    stated = stated or ("notepad" if os.name == "nt" else "vi")
    try:
        # A path with spaces is often left unquoted.
        program, *arguments = [stated] if shutil.which(stated) else shlex.split(stated)
    except ValueError as error:
        raise BadInput(f"The editor `{stated}` cannot be read: {error}.") from None
    if not (found := shutil.which(os.path.expanduser(program))):
        raise BadInput(f"The editor `{program}` is not installed.", "Set VISUAL or EDITOR.")
    return [found, *arguments]


def line_arguments(program: str, file: Path, line: int) -> list[str] | None:
    """Return the arguments that open a line, or None: an unknown editor might create `+12`."""
    for style, names in _STYLES.items():
        if Path(program).stem.lower() in names.split():
            return [word.format(file=file, line=line) for word in style.split()]
    return None


def place_of(vault: Vault, reference: str) -> tuple[Path, int]:
    named = parse_reference(reference)
    reading = f"`vault show {reference.strip().partition('@')[0]}` shows the indexed text."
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
    """Return where the indexed line is now, since edits may have moved it."""
    same = [number for number, now in enumerate(text.split("\n"), 1) if now == indexed]
    return min(same, key=lambda number: abs(number - line), default=line)
