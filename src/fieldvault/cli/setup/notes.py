"""Finding the folders in which a person keeps notes."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from fieldvault.assistants.table import application_data
from fieldvault.core.errors import VaultError
from fieldvault.schemas.formats import is_read_by_default
from fieldvault.schemas.settings import absolute
from fieldvault.schemas.store import read_json

_NAMES = {
    *("notes", "notebook", "writeups", "wiki", "vimwiki", "til", "zettelkasten"),
    *("cheatsheets", "obsidian", "obsidian vault", "logseq", "org"),
}
_MARKERS = (".obsidian", "logseq/config.edn", ".foam", "dendron.yml")
_PARENTS = ("", "Documents", "Dropbox", "Nextcloud", "OneDrive", "Sync")
_FOLDERS_SEARCHED = 500  # for a first note, so that a huge tree without any costs little


def note_folders() -> list[Path]:
    """Return Obsidian's vaults, and folders near home that are named or marked as notes."""
    near = (folder for parent in _PARENTS for folder in _folders_in(Path.home() / parent))
    found = {
        absolute(folder)
        for folder in (*_obsidian_vaults(), *filter(_looks_like_notes, near))
        if _holds_a_note(folder)
    }
    return sorted(folder for folder in found if found.isdisjoint(folder.parents))


def _obsidian_vaults() -> Iterator[Path]:
    with suppress(VaultError, OSError, AttributeError, KeyError, TypeError):  # not our file
        listed = read_json(application_data() / "obsidian" / "obsidian.json", {})
        yield from (Path(vault["path"]) for vault in listed.get("vaults", {}).values())


def _folders_in(parent: Path) -> Iterator[Path]:
    with suppress(OSError):
        yield from (child for child in parent.iterdir() if os.path.isdir(child))


def _looks_like_notes(folder: Path) -> bool:
    return folder.name.lower() in _NAMES or any(os.path.exists(folder / m) for m in _MARKERS)


def _holds_a_note(folder: Path) -> bool:
    for _, folders, files in islice(os.walk(folder), _FOLDERS_SEARCHED):
        folders[:] = [name for name in folders if not name.startswith(".")]
        if any(map(is_read_by_default, files)):
            return True
    return False
