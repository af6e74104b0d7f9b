"""The user's editor, and how to tell it a line."""

import os
import shlex
import shutil
from pathlib import Path

from fieldvault.core.errors import BadInput

_STYLES = {
    "+{line} {file}": "vi vim nvim gvim mvim view nano pico emacs emacsclient mg micro kak joe"
    " gedit editor sensible-editor",
    "--goto {file}:{line}": "code code-insiders codium cursor windsurf",
    "{file}:{line}": "subl sublime_text hx helix zed",
    "--line {line} {file}": "kate mate idea pycharm",
}


def editor_words() -> list[str]:
    """The program and its own arguments, as in `code --wait`. No shell reads them."""
    stated = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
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
    """None for an editor that we do not know, which might take `+12` for a file to create."""
    for style, names in _STYLES.items():
        if Path(program).stem.lower() in names.split():
            return [word.format(file=file, line=line) for word in style.split()]
    return None
