"""Find the Markdown under a source, and hash what has changed since it was last seen."""

import os
import stat
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from fieldvault.schemas.formats import is_read_by_default
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import Source
from fieldvault.serve.snapshot import file_sha256

# A file system's clock may tick this slowly, so a younger file could change again unseen.
_SETTLE_NANOSECONDS = 2_000_000_000


class Seen(NamedTuple):
    size: int
    stamp: str  # what `stat` said; empty if it is too fresh to trust
    sha256: str


class Skipped(NamedTuple):
    path: str
    reason: str
    is_error: bool = True  # false where leaving it out is the rule


class Scanner:
    """Across its sources, each real file and folder is taken once."""

    def __init__(self, settings: Settings, sources: list[Source]) -> None:
        self.skipped: list[Skipped] = []
        self._follow = settings.values["index.follow_symlinks"]
        self._limit = settings.values["index.max_file_bytes"]
        self._ignored = _ignore_test(settings)
        self._roots = [source.path for source in sources]
        self._visited = {*self._roots, str(settings.store.root)}

    def scan(self, source: Source, before: Mapping[str, Seen]) -> dict[str, Seen] | None:
        """By relative path; None if the root itself cannot be read."""
        try:
            os.scandir(source.path).close()
        except OSError as error:
            self.skipped.append(Skipped(source.path, f"unavailable: {error.strerror}", False))
            return None
        settled = time.time_ns() - _SETTLE_NANOSECONDS
        found = {}
        for relative, file in self._walk(source):
            try:
                status = os.stat(file)
                if problem := self._problem(relative, status):
                    self.skipped.append(Skipped(file, problem))
                    continue
                stamp = f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
                seen = before.get(relative)
                if seen is None or seen.stamp != stamp or seen.size != status.st_size:
                    trusted = stamp if status.st_ctime_ns < settled else ""
                    seen = Seen(status.st_size, trusted, file_sha256(Path(file)))
                found[relative] = seen
            except OSError as error:
                self.skipped.append(Skipped(file, error.strerror or str(error)))
        return found

    def _problem(self, relative: str, status: os.stat_result) -> str | None:
        if not stat.S_ISREG(status.st_mode):
            return "not a regular file"
        if status.st_size > self._limit:
            return f"{status.st_size:,} bytes is past the limit of {self._limit:,} (max_file_bytes)"
        if relative != relative.encode(errors="replace").decode():
            return "its name is not valid UTF-8"
        return None

    def _walk(self, source: Source) -> Iterator[tuple[str, str]]:
        pending = [("", source.path)]
        while pending:
            prefix, folder = pending.pop()
            try:
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            except OSError as error:
                self.skipped.append(Skipped(folder, error.strerror or str(error)))
                continue
            for entry in entries:
                relative = prefix + entry.name
                is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
                if not (is_folder or is_read_by_default(entry.name)) or entry.path in self._visited:
                    continue
                if reason := _excluded(relative, is_folder, source, self._ignored):
                    if not entry.name.startswith("."):
                        self.skipped.append(Skipped(entry.path, reason, False))
                elif entry.is_symlink() and (refusal := self._link_refusal(entry, source)):
                    self.skipped.append(refusal)
                elif is_folder:
                    pending.append((f"{relative}/", entry.path))
                else:
                    yield relative, entry.path

    def _link_refusal(self, link: os.DirEntry[str], source: Source) -> Skipped | None:
        if not os.path.exists(link):
            return Skipped(link.path, f"dangling link to {os.readlink(link)}")
        target = Path(os.path.realpath(link))
        if not self._follow and (target.is_dir() or source.mode == "notes"):
            return Skipped(link.path, "a link; set index.follow_symlinks to follow it", False)
        if any(target.is_relative_to(root) for root in self._roots):
            return Skipped(link.path, f"a link to {target}, which is indexed once", False)
        if any(Path(root).is_relative_to(target) for root in self._roots):
            return Skipped(link.path, f"a link to {target}, which holds a source", False)
        self._roots.append(str(target))
        return None


def _ignore_test(settings: Settings) -> Callable[[str], bool]:
    if not settings.values["index.ignore"]:
        return lambda _: False
    import pathspec

    return pathspec.GitIgnoreSpec.from_lines(settings.values["index.ignore"]).match_file


def _excluded(
    relative: str, is_folder: bool, source: Source, ignored: Callable[[str], bool]
) -> str | None:
    if relative.rpartition("/")[2].startswith("."):
        return "hidden"
    if ignored(f"{relative}/" if is_folder else relative):
        return "matches index.ignore"
    if source.mode == "notes" and relative.lower() == "readme.md":
        return "a README in the root is not a note"
    return None


def why_not_indexed(settings: Settings, source: Source, relative: str) -> str | None:
    """Why a file of that name would be left out, whether or not it exists yet."""
    ignored = _ignore_test(settings)
    path = PurePosixPath(relative)
    for step in [*reversed(path.parents[:-1]), path]:
        if reason := _excluded(str(step), step != path, source, ignored):
            return reason
    return None
