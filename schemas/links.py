"""How a link's target is compared with a path. Writer and reader must agree on it."""

from collections.abc import Iterable
from unicodedata import normalize

from fieldvault.schemas.formats import MARKDOWN

_FOLDER_PAGES = ("index", "_index", "readme")


def without_suffix(path: str) -> str:
    """Return the path without the suffix of a Markdown file, if it has one."""
    return path.rpartition(".")[0] if path.lower().endswith(MARKDOWN.suffixes) else path


def link_key(path: str) -> str:
    """Return one key for spellings that differ in case, in Unicode form or by a Markdown suffix."""
    folded = path.lower() if path.isascii() else normalize("NFC", normalize("NFD", path).casefold())
    return without_suffix(folded)


def link_name(target: str) -> str:
    """Return the last part of a target's key, by which the files that it may name are found."""
    return link_key(target.rstrip("/").rpartition("/")[2])


def other_paths(path: str) -> list[str]:
    """Return what else links call a file: `g` for `g/index.md`, `a/b` for Logseq's `a___b.md`."""
    folder, _, name = path.rpartition("/")
    if folder and link_key(name) in _FOLDER_PAGES:
        return [folder]
    return [path.removesuffix(name) + name.replace("___", "/")] if "___" in name else []


def link_names(path: str, aliases: Iterable[str]) -> set[str]:
    """Return the `link_name` of every target that can name this file."""
    return set(map(link_name, [path, *other_paths(path), *aliases]))
