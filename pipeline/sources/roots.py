"""Which folders a build reads: those given now, by a variable or by the settings, or before."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from fieldvault.core.durable import write_json
from fieldvault.core.errors import BadInput
from fieldvault.schemas.environment import variable
from fieldvault.schemas.formats import IGNORED, format_of
from fieldvault.schemas.records import Mode, Reading
from fieldvault.schemas.settings import Settings, absolute
from fieldvault.schemas.store import Source, Store

_VARIABLE_BY_TYPE = {
    "box": "WRITEUPS_BOXES",
    "challenge": "WRITEUPS_CHALLENGES",
    "sherlock": "WRITEUPS_SHERLOCKS",
}
VARIABLES: dict[str, Mode] = {
    "WRITEUPS": "unified",
    **dict.fromkeys(_VARIABLE_BY_TYPE.values(), "legacy"),
}
_TYPE_FOLDERS = ("boxes", "challenges", "sherlocks")


def effective_sources(settings: Settings, folders: Iterable[str | Path] = ()) -> list[Source]:
    """Return the sources of the next build, in order of path.

    A variable that names a new folder replaces the one it named before. Folders that are given
    stand in for the variables, which then add no other.
    """
    given = [Source(str(_existing_folder(folder))) for folder in folders]
    known = settings.store.sources()
    included = {source.path: source.include for source in known}
    stated = [
        _stated(str(path), entry, included.get(str(path), ()))
        for entry in settings.values["sources"]
        if not (path := settings.path(entry["path"])).is_file()  # files are shell history
    ]
    if settings.notes_root:
        return [_notes_source(settings.notes_root, given, stated, included)]
    named = [
        Source(folder, mode, origin=name, include=included.get(folder, ()))
        for name, mode in VARIABLES.items()
        if (value := variable(name)) and (folder := str(absolute(value)))
    ]
    if given:
        named = [source for source in named if source.path in {other.path for other in given}]
    restated = {"settings", *(source.origin for source in named if os.path.isdir(source.path))}
    remembered = [source for source in known if source.origin not in restated]
    by_path = {source.path: source for source in [*given, *remembered, *named, *stated]}
    if not by_path and (usual := absolute("~/writeups")).is_dir():
        return [Source(str(usual), origin="WRITEUPS", include=included.get(str(usual), ()))]
    sources = sorted(by_path.values())
    return [inner for inner in sources if not any(_covers(outer, inner) for outer in sources)]


def _stated(path: str, entry: Mapping[str, Any], before: tuple[str, ...]) -> Source:
    """Return a source of the settings. Until they have an `include`, it loses no ignored file."""
    include = {*before} & {IGNORED} if entry["include"] is None else {*entry["include"]}
    return Source(path, entry["mode"], entry["redact"], "settings", (*sorted(include),))


def including(
    settings: Settings, folders: Collection[str], more: set[str], fewer: set[str]
) -> list[Source]:
    """Return the sources, with each of `folders` asking for `more` and no longer for `fewer`."""
    sources = {source.path: source for source in effective_sources(settings, folders)}
    stated = {str(settings.path(entry["path"])) for entry in settings.values["sources"]}
    for path in (str(absolute(folder)) for folder in folders):
        if path in stated:
            raise BadInput(
                f"The settings name the source {path}, so they decide what it includes.",
                hint=f"Set its `include` in {settings.file}.",
            )
        if path not in sources:
            outer = next(other for other in sources if Path(path).is_relative_to(other))
            raise BadInput(f"{path} is read as part of {outer}.", hint="Name that folder instead.")
        include = sorted({*sources[path].include, *more} - fewer)
        sources[path] = sources[path]._replace(include=(*include,))
    return [*sources.values()]


def folders_of_type(writeup_type: str | None) -> list[str]:
    """The folder that the variable for this type of writeup names, if there is one."""
    named = variable(_VARIABLE_BY_TYPE[writeup_type]) if writeup_type else None
    return [named] if named and absolute(named).is_dir() else []


def _existing_folder(folder: str | Path) -> Path:
    path = absolute(folder)
    if not path.is_dir():
        problem = "is not a folder" if path.exists() else "does not exist"
        raise BadInput(f"{folder} {problem}.", hint="Name a folder of notes.")
    return path


def _notes_source(
    root: Path, given: list[Source], stated: list[Source], included: Mapping[str, tuple[str, ...]]
) -> Source:
    if any(source.path != str(root) for source in given):
        raise BadInput(
            f"The store of the notes folder {root} indexes that folder alone.",
            hint="Leave out --vault and VAULT_DIR to index other folders.",
        )
    own = [source for source in stated if source.path == str(root)]
    include = own[-1].include if own else included.get(str(root), ())
    redact = all(source.redact for source in own)
    return Source(str(_existing_folder(root)), "notes", redact, "VAULT_DIR", include)


def _covers(outer: Source, inner: Source) -> bool:
    """Whether `outer` reads `inner` already. Naming it again must not change its notes' paths."""
    if inner.origin != "given" or inner.path == outer.path:
        return False
    if not Path(inner.path).is_relative_to(outer.path):
        return False
    return not any(part.startswith(".") for part in Path(inner.path).relative_to(outer.path).parts)


def reading_of(source: Source) -> Reading:
    parts = [] if source.mode == "notes" else [part.lower() for part in Path(source.path).parts]
    type_folder = next((name for name in _TYPE_FOLDERS if name in parts), "")
    return Reading(source.mode, type_folder, source.redact)


def as_last_read(root: str, paths: Iterable[str]) -> Source:
    """Return a source whose record is lost, asking for all that it needs to keep these files."""
    names = {each.name for each in map(format_of, paths) if each and not each.default}
    return Source(root, include=(*sorted({*names, IGNORED}),))


def remember(store: Store, sources: list[Source]) -> None:
    if sources != store.sources():
        write_json(store.state / "sources.json", [source._asdict() for source in sources])
