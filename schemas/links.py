"""How a link's target is compared with a path. Writer and reader must agree on it."""

from unicodedata import normalize


def link_key(path: str) -> str:
    """Return one key for spellings that differ in case, in Unicode form or by a final `.md`."""
    folded = path.lower() if path.isascii() else normalize("NFC", normalize("NFD", path).casefold())
    return folded.removesuffix(".md")


def link_name(path: str) -> str:
    """Return what every link to a note has in common with its path, or with an alias of it."""
    return link_key(path.rpartition("/")[2])
