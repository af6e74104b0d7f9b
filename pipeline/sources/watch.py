"""Keeping a store in step with its sources while they are edited."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from fieldvault.core.errors import VaultError
from fieldvault.pipeline.build import build
from fieldvault.pipeline.report import BuildResult
from fieldvault.pipeline.sources import kept
from fieldvault.pipeline.sources.roots import effective_sources
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import Pointer, Source

_QUIET_MS = 150  # a burst of edits ends with one step in which nothing changes: 150 to 300 ms
_LONGEST_BURST_MS = 2000
_LOOK_AROUND_MS = 1000


class Held(VaultError):
    """An automatic build did nothing, since only the user may end a rollback."""


def build_latest(settings: Settings, embed: bool) -> BuildResult:
    """An automatic build, which raises unless the store now serves what is on disk."""
    result = build(settings, automatic=True, embed=embed)
    if result.held:
        raise Held(f"A rollback to {result.snapshot} holds.", hint="Run `vault index` to end it.")
    return result


class Follower:
    """Builds in two threads, so that no edit waits behind minutes of embedding."""

    def __init__(self, settings: Settings, report: Callable[[BuildResult | Exception], None]):
        self._failure: tuple[Exception, Pointer] | None = None
        self._settings = settings
        self._report = report
        self._stop = threading.Event()
        self._progress = threading.Condition()
        self._builds = 0
        self._builds_embedded = 0
        jobs = (self._follow, self._embed)
        self._threads = [threading.Thread(target=job, daemon=True) for job in jobs]
        for thread in self._threads:
            thread.start()

    @property
    def problem(self) -> Exception | None:
        """Why the last build failed, unless another process has promoted a snapshot since."""
        failure = self._failure
        return failure[0] if failure and failure[1] == self._settings.store.read_pointer() else None

    def catch_up(self) -> None:
        """Build now, in this thread, as far as the keyword snapshot."""
        try:
            self._note(self._build(embed=False))
        finally:
            with self._progress:
                self._builds += 1
                self._progress.notify_all()

    def wait_for_keywords(self) -> None:
        """Wait until the first build has ended, well or badly."""
        with self._progress:
            self._progress.wait_for(lambda: self._builds)

    def wait_for_vectors(self) -> None:
        with self._progress:
            self._progress.wait_for(lambda: self._builds and self._builds_embedded == self._builds)

    def stop(self) -> None:
        with self._progress:
            self._stop.set()
            self._progress.notify_all()
        for thread in self._threads:
            thread.join()

    def _follow(self) -> None:
        try:
            for _ in _occasions(self._settings, self._stop):
                self.catch_up()
        except Exception as error:
            self._report(error)
            self._note(error)

    def _embed(self) -> None:
        while not self._stop.is_set():
            with self._progress:
                self._progress.wait_for(
                    lambda: self._builds > self._builds_embedded or self._stop.is_set()
                )
                builds = self._builds
            is_wanted = self._settings.values["embedding.enabled"] and not self._stop.is_set()
            if is_wanted and not self.problem:
                self._build(embed=True)
            with self._progress:
                self._builds_embedded = builds
                self._progress.notify_all()

    def _note(self, error: Exception | None) -> None:
        self._failure = (error, self._settings.store.read_pointer()) if error else None

    def _build(self, embed: bool) -> Exception | None:
        try:
            self._report(build_latest(self._settings, embed))
        except Exception as error:  # whatever it was, the next edit may put it right
            if str(error) != str(self.problem):
                self._report(error)
            return error
        return None


def exit_now() -> NoReturn:
    """End a program that has a Follower. A build is safe to kill, and Python would wait for it."""
    with suppress(OSError, ValueError):
        sys.stdout.flush()
    os._exit(0)


def _occasions(settings: Settings, stop: threading.Event) -> Iterator[None]:
    """Yield at once, and then whenever a build may have something to do."""
    yield
    poll: bool | None = None  # the library decides, until the system refuses a watch
    while not stop.is_set():
        if roots := _roots(settings):
            try:
                yield from _bursts(settings, roots, stop, poll)
            except FileNotFoundError:
                continue  # a folder vanished while the watch was being set up
            except (OSError, RuntimeError):
                if poll:
                    raise
                poll = True
        elif not stop.wait(_LOOK_AROUND_MS / 1000) and kept.is_stale(settings.store):
            yield


def _bursts(
    settings: Settings, roots: dict[Source, int], stop: threading.Event, poll: bool | None
) -> Iterator[None]:
    """Yield after each burst of edits, until the roots are no longer the watched folders."""
    import watchfiles

    rounds = watchfiles.watch(
        *(root.path for root in roots),
        watch_filter=None,  # it would withhold every round for as long as the store is busy
        step=_QUIET_MS,
        debounce=_LONGEST_BURST_MS,
        rust_timeout=_LOOK_AROUND_MS,
        yield_on_timeout=True,
        stop_event=stop,
        force_polling=poll,
        ignore_permission_denied=bool(poll),  # it hides any failure to watch a folder
    )
    for number, changes in enumerate(rounds):
        root_deleted = any((watchfiles.Change.deleted, root.path) in changes for root in roots)
        is_outdated = root_deleted or _roots(settings) != roots
        # The first round makes up for edits between the last build and the watch's start.
        is_edited = any(_matters(settings, roots, Path(path)) for _, path in changes)
        if is_edited or number == 0 or is_outdated or kept.is_stale(settings.store):
            yield
        if is_outdated:
            return


def _roots(settings: Settings) -> dict[Source, int]:
    """The source folders that exist, each with its inode: a replaced one needs a new watch."""
    roots = {}
    with suppress(VaultError):  # the build reports it
        for source in effective_sources(settings):
            with suppress(OSError):
                roots[source] = os.stat(source.path).st_ino
    return roots


def _matters(settings: Settings, roots: dict[Source, int], path: Path) -> bool:
    """Whether a change there may alter a note. A root may itself be hidden, as in `.claude`."""
    if path.is_relative_to(settings.store.root):
        return False
    return any(
        not any(part.startswith(".") for part in path.relative_to(root.path).parts)
        for root in roots
        if path.is_relative_to(root.path) and (root.reads(path.name) or not path.is_file())
    )
