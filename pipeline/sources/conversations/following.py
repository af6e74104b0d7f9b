"""Which transcripts a store follows. It follows none until it is asked to."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import translate
from pathlib import Path
from typing import NamedTuple

from fieldvault.core import ids
from fieldvault.core.durable import write_json
from fieldvault.core.errors import BadInput
from fieldvault.pipeline.sources.conversations import kept
from fieldvault.schemas.settings import Settings, absolute
from fieldvault.schemas.store import Store, read_json

Place = tuple[str, str]  # a folder and a pattern in which `*` matches `/` too; or a file and ""
_IN_A_FOLDER = ("*.jsonl", "*session-*.json")  # the second is from older releases of Gemini CLI


class Following(NamedTuple):
    """What a store reads, and never reads again. Kept conversations hold a copy of both lists."""

    places: list[Place]
    forgotten: list[int]  # ids of conversations

    @classmethod
    def of(cls, store: Store) -> "Following":
        stated = read_json(store.state / "conversations.json", {})
        if not stated and kept.exists(store):
            with kept.opened(store) as copy:
                stated = {key: json.loads(copy.noted(key) or "[]") for key in cls._fields}
        places = [(root, pattern) for root, pattern in stated.get("places", [])]
        return cls(places, stated.get("forgotten", []))

    def save(self, store: Store) -> None:
        write_json(store.state / "conversations.json", self._asdict())


def usual_places() -> list[Place]:
    """Return where each assistant keeps its transcripts, whether or not it has any yet."""
    from fieldvault.assistants.table import assistants

    return [
        (str(absolute(assistant.folder / first)), rest.replace("**/", "*").replace("**", "*"))
        for assistant in assistants().values()
        for first, _, rest in (pattern.partition("/") for pattern in assistant.transcripts)
    ]


def places_at(path: str | Path) -> list[Place]:
    named = absolute(path)
    if named.is_dir():
        return [(str(named), pattern) for pattern in _IN_A_FOLDER]
    if named.is_file():
        return [(str(named), "")]
    fault = "is not a regular file" if named.exists() else "does not exist"
    raise BadInput(f"{named} {fault}.", "Name a transcript, or a folder that holds some.")


def stamps(places: Iterable[Place]) -> dict[str, str]:
    """Return each file in these places, with a stamp that changes when it does. None is opened."""
    patterns: dict[str, list[str]] = {}
    for root, pattern in places:
        patterns.setdefault(root, []).append(translate(pattern))
    found = {}
    for root, wanted in patterns.items():
        for path in _files(root, re.compile("|".join(wanted))):
            try:
                status = os.stat(path)
            except OSError:
                continue  # deleted meanwhile
            found[path] = f"{status.st_size} {status.st_mtime_ns} {status.st_ino} {status.st_mode}"
    return dict(sorted(found.items()))


def _files(root: str, wanted: re.Pattern[str]) -> Iterator[str]:
    if os.path.isfile(root):
        yield root
    for folder, _, names in os.walk(root):
        for name in names:
            path = f"{folder}{os.sep}{name}"
            if wanted.match(path[len(root) + 1 :].replace(os.sep, "/")):
                yield path


class Exclusions:
    """The projects whose conversations are never read or shown."""

    def __init__(self, settings: Settings) -> None:
        # A client may have been started through a link, or not.
        spellings = {
            str(path)
            for folder in settings.values["conversations.exclude"]
            for path in (settings.path(folder), settings.file.parent / os.path.expanduser(folder))
        }
        self.folders = tuple(sorted(map(_with_slash, spellings)))

    @property
    def digest(self) -> str:
        return ids.digest(*self.folders)

    def __contains__(self, folder: str | None) -> bool:
        return bool(self.folders and folder and _with_slash(folder).startswith(self.folders))


def _with_slash(folder: str) -> str:
    return os.path.normcase(folder).replace("\\", "/").rstrip("/") + "/"
