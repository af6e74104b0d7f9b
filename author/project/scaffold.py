"""`init`: a project's first notes, and the settings that let an assistant reach them."""

import os
from pathlib import Path
from typing import NamedTuple

from fieldvault.assistants.installer import apply_all
from fieldvault.assistants.project import ProjectServer
from fieldvault.author.edit.splice import splice
from fieldvault.author.files.disk import Transaction
from fieldvault.author.files.paths import check_new_id
from fieldvault.author.project import templates
from fieldvault.core.edits import Edit
from fieldvault.core.errors import BadInput
from fieldvault.core.text import decode
from fieldvault.schemas.settings import absolute

_CACHE = ".vault-cache"


class Scaffold(NamedTuple):
    folder: Path
    existed: bool
    changed: list[Path]


def initialise(repository: Path, root: Path, project: str) -> Scaffold:
    """Make what is missing, and change no note that is there."""
    check_new_id(project)
    if any(name.startswith(".") for name in project.split("/")):
        raise BadInput(
            f"A folder named {project} is hidden, and would not be indexed.", "Name the project."
        )
    server = ProjectServer(repository, root)
    served = server.served()  # a file that does not parse stops us here, before any write
    if root == absolute(repository / "vault"):  # the default yields to the folder in use
        root = server.notes = served or root
    folder = root / project
    if absolute(folder) != folder:
        raise BadInput(f"{folder} is behind a symbolic link, and would not be indexed.")
    existed = folder.is_dir()
    folders = [folder / name for name in templates.FOLDERS]
    notes = {root / f"{name}.md": text for name, text in templates.first_notes(project).items()}
    changed = [path for path in [*folders, *notes] if not os.path.lexists(path)]
    with Transaction() as disk:
        for path in changed:
            if path in notes:
                disk.create(path, notes[path].encode())
            else:
                disk.make_folder(path)
        if _ignore_cache(disk, repository / ".gitignore"):
            changed.append(repository / ".gitignore")
        if apply_all([server])[0].is_edit:
            changed.append(server.file)
    return Scaffold(folder, existed, changed)


def _ignore_cache(disk: Transaction, gitignore: Path) -> bool:
    file = absolute(gitignore)
    if not file.exists():
        disk.create(file, f"{_CACHE}/\n".encode())
        return True
    data = file.read_bytes()
    text = decode(data)
    if any(line.strip().removeprefix("**/").rstrip("/") == _CACHE for line in text.split("\n")):
        return False
    line_end = "\n" if text and not text.endswith("\n") else ""
    disk.replace(file, data, splice(data, [Edit(len(text), len(text), f"{line_end}{_CACHE}/\n")]))
    return True
