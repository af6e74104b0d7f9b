"""What lies in a folder of notes and is no note: all that git or Obsidian ignores, and litter."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from fieldvault.core.text import decode

# Packages, recycle bins, Logseq's backups, and the copies that a sync makes in a conflict.
_LITTER = re.compile(
    r"""(?ix) (?:^|/) (?: node_modules | __pycache__ | site-packages | [$\#@]recycle(?:\.bin)?
    | @eaDir | logseq/(?:bak|version-files) ) /$
    | (?: \.sync-conflict- | conflicted[ ]copy ) [^/]*+ /?$"""
)


class Ignored:
    """Tells whether a path from a source's root is ignored. A folder's path ends in `/`."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._obsidian = _obsidian_filters(Path(root))
        # By folder: each .gitignore that holds there, the nearest first.
        self._gitignores = {"": _gitignore(root, "") + _gitignores_above(Path(root))}

    def __call__(self, relative: str) -> bool:
        if _LITTER.search(relative) or any(each.search(relative) for each in self._obsidian):
            return True
        return _is_ignored(relative, self._holding_in(_parent(relative)))

    def _holding_in(self, folder: str) -> "list[_Gitignore]":
        if folder not in self._gitignores:
            above = self._holding_in(_parent(folder))
            self._gitignores[folder] = _gitignore(os.path.join(self._root, folder), folder) + above
        return self._gitignores[folder]


_Gitignore = Callable[[str], bool | None]  # None if none of its patterns matches


def _parent(relative: str) -> str:
    return relative[: relative.rfind("/", 0, -1) + 1]


def _is_ignored(relative: str, gitignores: list[_Gitignore]) -> bool:
    return next((verdict for each in gitignores if (verdict := each(relative)) is not None), False)


def _gitignore(folder: str | Path, below_root: str = "", above_root: str = "") -> list[_Gitignore]:
    """Return the folder's .gitignore, if it has one, as a test of paths from the source's root."""
    if not (text := _text(os.path.join(folder, ".gitignore"))):
        return []
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    rules = []
    for line in reversed(text.split("\n")):
        with suppress(ValueError, re.error):  # git passes over a faulty pattern too
            pattern = GitIgnoreSpecPattern(line.rstrip().removesuffix("/"))
            if pattern.regex:
                rules.append((pattern.regex.search, line.rstrip().endswith("/"), pattern.include))

    def verdict(relative: str) -> bool | None:
        path = above_root + relative.removeprefix(below_root)
        name = path.removesuffix("/")
        for search, is_for_folders, ignores in rules:
            # With a group, it matched a folder above, which the walk has judged already.
            if (name != path or not is_for_folders) and (hit := search(name)) and not hit.lastindex:
                return ignores
        return None

    return [verdict]


def _gitignores_above(root: Path) -> list[_Gitignore]:
    """Return those of the repository around a source, unless they ignore the source itself."""
    found: list[_Gitignore] = []
    for folder in (root, *root.parents):
        if folder != root:
            found += _gitignore(folder, above_root=f"{root.relative_to(folder).as_posix()}/")
        if os.path.exists(folder / ".git"):
            return [] if _is_ignored("", found) else found
    return []


def _obsidian_filters(root: Path) -> list[re.Pattern[str]]:
    """Return its "Excluded files": each is the start of a path, or a /regular expression/."""
    filters = []
    with suppress(ValueError, LookupError, TypeError, AttributeError):  # not our file
        for written in json.loads(_text(root / ".obsidian" / "app.json"))["userIgnoreFilters"]:
            is_pattern = len(written) > 2 and written[0] == written[-1] == "/"
            pattern = written[1:-1] if is_pattern else f"^{re.escape(written)}"
            with suppress(re.error):
                filters += [re.compile(pattern, re.IGNORECASE)] if written.strip() else []
    return filters


def _text(file: str | Path) -> str:
    with suppress(OSError):
        if os.path.isfile(file):  # a pipe would never end
            return decode(Path(file).read_bytes())
    return ""
