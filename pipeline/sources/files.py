"""Find the notes under a source, and hash what has changed since it was last seen."""

import os
import stat
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from fieldvault.pipeline.sources.ignored import Ignored
from fieldvault.schemas.formats import IGNORED, format_of, suffix_of
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import NOTES_STORE, Source
from fieldvault.serve.snapshot import file_sha256

# A file system's clock may tick this slowly, so a younger file could change again unseen.
_SETTLE_NANOSECONDS = 2_000_000_000
_LONGEST_SUFFIX = 10  # what follows a dot may be any text, and is then not repeated
_NEVER_NOTES = {".git", ".obsidian", NOTES_STORE}
FOLDER = "/"  # in place of a suffix; a folder that is passed over is not looked into

Cause = Literal["on request", "no format", "hidden", "ignored", "ignored, but read"]


class Seen(NamedTuple):
    size: int
    stamp: str  # what `stat` said; empty if it is too fresh to trust
    sha256: str


class Skipped(NamedTuple):
    path: str
    reason: str
    is_error: bool = True  # false where leaving it out is the rule


class Omission(NamedTuple):
    """A kind of file that is counted rather than named."""

    source: str
    cause: Cause
    suffix: str


class Scanner:
    """Walks the sources of one build, and takes each real file and folder once."""

    def __init__(self, settings: Settings, sources: list[Source]) -> None:
        self.skipped: list[Skipped] = []
        self.omitted: Counter[Omission] = Counter()
        self._follow = settings.values["index.follow_symlinks"]
        self._limit = settings.values["index.max_file_bytes"]
        self._settings = settings
        self._roots = [source.path for source in sources]
        self._visited = {*self._roots, str(settings.store.root)}

    def scan(self, source: Source, before: Mapping[str, Seen]) -> dict[str, Seen] | None:
        """Return a source's notes by relative path, or None if its root cannot be read."""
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
        rules = _Rules(self._settings, source)
        pending = [("", source.path, False)]
        while pending:
            prefix, folder, is_in_ignored = pending.pop()
            try:
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            except OSError as error:
                self.skipped.append(Skipped(folder, error.strerror or str(error)))
                continue
            for entry in entries:
                if entry.path in self._visited or entry.name in _NEVER_NOTES:
                    continue
                is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
                relative = prefix + entry.name + "/" * is_folder
                if reason := rules.exclusion(relative):
                    self.skipped.append(Skipped(entry.path, reason, False))
                    continue
                cause = rules.cause(relative)
                is_ignored = cause == "ignored, but read"
                if cause and not (is_ignored and is_in_ignored):
                    self._count(source, cause, relative)
                if cause and not is_ignored:
                    continue
                if entry.is_symlink() and (refusal := self._link_refusal(entry, source)):
                    self.skipped.append(refusal)
                elif is_folder:
                    pending.append((relative, entry.path, is_ignored or is_in_ignored))
                else:
                    yield relative, entry.path

    def _count(self, source: Source, cause: Cause, relative: str) -> None:
        suffix = suffix_of(relative)
        if relative.endswith("/"):
            suffix = FOLDER
        elif cause == "hidden" and not format_of(relative):
            return  # settings, such as .gitignore
        elif len(suffix) > _LONGEST_SUFFIX or not suffix[1:].isalnum():
            suffix = ""
        self.omitted[Omission(source.path, cause, suffix)] += 1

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


class _Rules:
    """What is left out of one source, by its path from the root. A folder's path ends in `/`."""

    def __init__(self, settings: Settings, source: Source) -> None:
        self._source = source
        self._is_ignored = Ignored(source.path)
        self._is_listed: Callable[[str], bool] = lambda _: False
        if patterns := settings.values["index.ignore"]:
            import pathspec

            self._is_listed = pathspec.GitIgnoreSpec.from_lines(patterns).match_file

    def exclusion(self, relative: str) -> str | None:
        """Return why a note or a folder is left out by name, if it is."""
        if self._is_listed(relative) and not self._cause_in_name(relative):
            return "matches index.ignore"
        if self._source.mode == "notes" and relative.lower() == "readme.md":
            return "a README in the root is not a note"
        return None

    def cause(self, relative: str) -> Cause | None:
        """Return what sets it apart from the notes, if anything does."""
        cause = self._cause_in_name(relative)
        if cause in (None, "on request") and self._is_ignored(relative):
            if IGNORED not in self._source.include:
                return "ignored"
            return cause or "ignored, but read"
        return cause

    def _cause_in_name(self, relative: str) -> Cause | None:
        if relative.startswith(".", relative.rfind("/", 0, -1) + 1):
            return "hidden"
        if relative.endswith("/") or self._source.reads(relative):
            return None
        return "on request" if format_of(relative) else "no format"


def why_not_indexed(settings: Settings, source: Source, relative: str) -> str | None:
    """Return why a file of that name would be left out, whether or not it exists yet."""
    rules = _Rules(settings, source)
    folders = reversed(PurePosixPath(relative).parents[:-1])
    for step in [*(f"{folder}/" for folder in folders), relative]:
        cause = rules.cause(step)
        if cause == "ignored":
            return f"{step} is a backup, a package or what git or Obsidian ignores"
        if reason := rules.exclusion(step) or (cause != "ignored, but read" and cause):
            return reason
    return None
