"""Which file a link names, decided from paths and aliases alone."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache

from fieldvault.schemas.links import link_key, link_name, link_names, other_paths, without_suffix

Named = Iterable[tuple[str, Sequence[str]]]  # paths, each with its aliases


class Resolver:
    """Resolves a link by full path, then end of path, then alias. The nearest file wins a tie.

    `named(name)` gives the files whose path or alias has that `link_name`. Asking for one name at
    a time lets a snapshot answer from its index, without reading every path.
    """

    def __init__(self, named: Callable[[str], Named]) -> None:
        self._namesakes = cache(lambda name: _Namesakes(named(name)))

    @classmethod
    def of(
        cls, paths: Iterable[str], aliases: Mapping[str, Sequence[str]] | None = None
    ) -> "Resolver":
        """Make one over whole `paths` from the root. `aliases` is keyed by path."""
        by_name = defaultdict(list)
        for path in paths:
            own = (aliases or {}).get(path, ())
            for name in link_names(path, own):
                by_name[name].append((path, own))
        return cls(lambda name: by_name.get(name, ()))

    def resolve(self, target: str, source: str, kind: str = "wiki") -> str | None:
        """Return the path that a `Link.target` of that `kind` names, if written in `source`."""
        if not target:
            return source  # `[[#Heading]]`
        files = self._namesakes(link_name(target))
        folder = source.rpartition("/")[0]
        if target.startswith("/"):
            return files.at(posixpath.normpath(target.lstrip("/")))
        is_relative = target.startswith(("./", "../"))
        if is_relative or kind == "markdown":
            beside = files.at(posixpath.normpath(posixpath.join(folder, target)))
            if not beside and target.endswith("/"):  # a site serves `a/b.md` as the folder `a/b/`
                beside = files.at(
                    posixpath.normpath(posixpath.join(without_suffix(source), target))
                )
            if beside or is_relative:
                return beside
        return files.at(target.rstrip("/")) or files.nearest(target.rstrip("/"), folder)


class _Namesakes:
    """Files that share a name. Thousands may be called `index`, so none is scanned for a link."""

    def __init__(self, named: Named) -> None:
        self._by_path: dict[str, list[str]] = {}
        self._by_ending: dict[str, list[str]] = {}
        self._by_alias: dict[str, list[str]] = {}
        self._closest: dict[str, dict[str, str]] = {}
        files = sorted(named, key=lambda file: (file[0].count("/"), file[0]))
        keys = [(link_key(path), path) for path, _ in files]
        keys += [(link_key(other), path) for path, _ in files for other in other_paths(path)]
        for key, path in keys:
            self._by_path.setdefault(key, []).append(path)
            while key:
                self._by_ending.setdefault(key, []).append(path)
                key = key.partition("/")[2]
        for path, aliases in files:
            for alias in aliases:
                self._by_alias.setdefault(link_key(alias), []).append(path)

    def at(self, path: str) -> str | None:
        """Return the file at `path`; of several that differ only in case, the one spelt so."""
        found = self._by_path.get(link_key(path))
        if not found:
            return None
        return next((file for file in found if file in (path, f"{path}.md")), found[0])

    def nearest(self, target: str, folder: str) -> str | None:
        """Return the match that shares most folders with the link's own; then the shallowest."""
        if target not in self._closest:
            key = link_key(target)
            matches = self._by_ending.get(key) or self._by_alias.get(key, [])
            as_written = (target, f"{target}.md")
            under = self._closest[target] = {}
            for path in sorted(matches, key=lambda path: not path.endswith(as_written)):
                for parent in _upwards(path.rpartition("/")[0]):
                    under.setdefault(parent, path)
        under = self._closest[target]
        return next((under[parent] for parent in _upwards(folder) if parent in under), None)


def _upwards(folder: str) -> Iterator[str]:
    while folder:
        yield folder
        folder = folder.rpartition("/")[0]
    yield ""
