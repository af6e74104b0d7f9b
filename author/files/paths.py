"""Which file an id names, and whether it may be written.

The disk decides, not a snapshot: that may be held back, or older than the file.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from fieldvault.author.edit.markup import Markup
from fieldvault.core.errors import BadInput, NotFound
from fieldvault.core.text import decode
from fieldvault.pipeline.parse.markdown.front_matter import MAX_CHARACTERS
from fieldvault.pipeline.sources.files import why_not_indexed
from fieldvault.pipeline.sources.inputs import last_seen, scan_sources
from fieldvault.pipeline.sources.roots import effective_sources
from fieldvault.schemas.formats import MARKDOWN, format_of
from fieldvault.schemas.links import link_key
from fieldvault.schemas.settings import Settings, absolute
from fieldvault.schemas.store import Source
from fieldvault.serve.snapshot import file_sha256

MAX_ID_CHARACTERS = 1000
_MAX_NAME_BYTES = 255
# What a link cannot spell, or Windows cannot store: a vault is often shared between systems.
_UNUSABLE = re.compile(
    r'[\x00-\x1f\x7f-\x9f\ud800-\udfff\\:*?"<>|#^\[\]]|^\s|[\s.]$|^(?i:con|prn|aux|nul|com\d|lpt\d)$'
)
_PUNCTUATION = re.compile(r"[!$%&'()+,;=@`{}~]")


class NotePath(NamedTuple):
    source: Source
    path: str  # from the source's root, with `/`

    @property
    def id(self) -> str:
        return self.path.removesuffix(".md")

    @property
    def file(self) -> Path:
        return Path(self.source.path, self.path)

    @property
    def is_markdown(self) -> bool:
        return format_of(self.path) == MARKDOWN


class NoteFolders:
    """The sources that can be written in."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.sources = [s for s in effective_sources(settings) if os.path.isdir(s.path)]
        if not self.sources:
            raise BadInput(
                "There is no folder of notes to write in.",
                hint="Run `vault index DIR`, or name one with --vault.",
            )

    def existing(self, note_id: str, source_name: str | None = None) -> NotePath:
        _check_stays_inside(note_id)
        sources = self._named(source_name)
        stem, _, digest = note_id.rpartition("~")  # as readers tell apart two sources' notes
        found = _files_at(sources, f"{note_id}.md")
        if not found and format_of(note_id):
            found = _files_at(sources, note_id)
        if not found and stem and re.fullmatch("[0-9a-f]{8}", digest):
            twins = _files_at(sources, f"{stem}.md")
            found = [twin for twin in twins if file_sha256(twin.file).startswith(digest)]
        if not found:
            raise NotFound(f"Note not found: {note_id}")
        if len(found) > 1:
            raise _which_source(f"Several sources hold {note_id}.", [one.source for one in found])
        return self.writable(found[0])

    def new(self, note_id: str, source_name: str | None) -> NotePath:
        """Return a free path for a new note, in the source that fits, if its names are plain."""
        place = self.vacant(note_id, self.source_for(note_id, source_name))
        _check_plain_names(place)
        return place

    def vacant(self, note_id: str, source: Source, leaving: NotePath | None = None) -> NotePath:
        """A free path for a new note, or for the note at `leaving`, which may just change case."""
        suffix = Path(leaving.path).suffix if leaving else ".md"  # a moved `.mdx` stays one
        if format_of(note_id) and (namesakes := _files_at([source], note_id)):
            self.writable(namesakes[0])  # `a.org.md` would take the id of `a.org`
        check_new_id(note_id.removesuffix(suffix))
        place = self.writable(NotePath(source, note_id.removesuffix(suffix) + suffix))
        folder = place.file.parent
        if blocking := next((p for p in (folder, *folder.parents) if p.is_file()), None):
            raise BadInput(f"{note_id} cannot be made, because {blocking} is not a folder.")
        for name in os.listdir(folder) if folder.is_dir() else ():
            is_namesake = format_of(name) == MARKDOWN and link_key(name) == link_key(
                place.file.name
            )
            if is_namesake and not (leaving and leaving.file == folder / name != place.file):
                taken = (folder / name).relative_to(source.path).as_posix().removesuffix(".md")
                raise BadInput(
                    f"The note {taken} already exists.", "Edit it, or choose another id."
                )
        return place

    def source_for(self, note_id: str, source_name: str | None) -> Source:
        """The only source; else the only one that has the id's top folder, or that holds notes."""
        _check_stays_inside(note_id)
        sources = self._named(source_name)
        top, has_folder, _ = note_id.partition("/")
        for fitting in (
            sources,
            [source for source in sources if has_folder and os.path.isdir(Path(source.path, top))],
            [source for source in sources if source.mode == "notes"],
        ):
            if len(fitting) == 1:
                return fitting[0]
        raise _which_source(f"{note_id} could go in several sources.", sources)

    def _named(self, name: str | None) -> list[Source]:
        if name is None:
            return self.sources
        path = None if "\0" in name else str(absolute(name))
        named = [s for s in self.sources if name == Path(s.path).name or path == s.path]
        if not named:
            raise _which_source(f"No source is called {name[:200]}.", self.sources)
        return named

    def writable(self, place: NotePath) -> NotePath:
        """Return `place`, or say why a write there is refused."""
        root = Path(place.source.path)
        if not place.is_markdown:
            raise BadInput(
                f"{place.path} is not written, because it is not Markdown.",
                hint="Edit it in its own program, or make a Markdown note that links to it.",
            )
        if reason := why_not_indexed(self.settings, place.source, place.path):
            raise BadInput(f"{place.id} is not written, because it would not be indexed: {reason}.")
        apart = {self.settings.store.root, *(Path(source.path) for source in self.sources)}
        for step in (place.file, *place.file.parents):
            if step == root:
                return place
            if os.path.realpath(step) != os.path.join(os.path.realpath(step.parent), step.name):
                raise BadInput(
                    f"{place.id} is not written, because {step} is a symbolic link.",
                    hint="To write there, add the folder that it leads to as a source.",
                )
            if step in apart:
                raise BadInput(
                    f"{place.id} is not written: {step} is another source, or the store."
                )
        raise _outside(place.id)


def check_new_id(note_id: str) -> None:
    _check_stays_inside(note_id)
    for name in note_id.split("/"):
        if unusable := _UNUSABLE.search(name):
            raise BadInput(
                f"The id {note_id!r} cannot have {unusable[0]!r} there: "
                "links, or some file systems, could not name the note."
            )
        if len(os.fsencode(f"{name}.md")) > _MAX_NAME_BYTES:
            raise BadInput(f"A part of the id is longer than {_MAX_NAME_BYTES - 3} bytes.")


def _check_plain_names(place: NotePath) -> None:
    """Refuse a new name that is hard to link to or to type. Folders that exist stay usable."""
    names = place.id.split("/")
    for depth, name in enumerate(names, 1):
        is_odd = _PUNCTUATION.search(name) or (depth == 1 and name.startswith(("-", "_")))
        if is_odd and not Path(place.source.path, *names[:depth]).is_dir():
            raise BadInput(
                f"The id {place.id!r} is not valid.",
                hint="Start with a letter or a digit, and use no punctuation but `/ . _ -`.",
            )


def _check_stays_inside(note_id: str) -> None:
    if len(note_id) > MAX_ID_CHARACTERS:
        raise BadInput(f"An id has {MAX_ID_CHARACTERS:,} characters at most.")
    names = note_id.replace(os.sep, "/").split("/")
    if "\0" in note_id or Path(note_id).anchor or {"", ".", ".."} & {*names}:
        raise _outside(note_id)


def _outside(note_id: str) -> BadInput:
    return BadInput(
        f"{note_id!r} is not an id inside the vault.",
        hint="An id is a path from the vault's root, such as project/gotchas/cache.",
    )


def _files_at(sources: list[Source], path: str) -> list[NotePath]:
    """The files at `path`, in any Unicode form but the same case, whatever the file system."""
    for spelling in (path, normalize("NFC", path), normalize("NFD", path)):
        places = [NotePath(source, spelling) for source in sources]
        if found := [
            place
            for place in places
            if os.path.isfile(place.file) and place.file.name in os.listdir(place.file.parent)
        ]:
            return found
    return []


def _which_source(problem: str, sources: list[Source]) -> BadInput:
    return BadInput(problem, f"Give `source` as one of: {', '.join(s.path for s in sources)}.")


class NotesOnDisk:
    """Every note as it is now, for decisions that a stale snapshot must not make."""

    def __init__(self, places: NoteFolders) -> None:
        settings = places.settings
        files = scan_sources(settings, places.sources, last_seen(settings.store)).files
        self.places = [
            NotePath(source, path)
            for source in places.sources
            for path in files.get(source.path, ())
        ]

    def read(self) -> Iterator[tuple[NotePath, bytes]]:
        """Each Markdown note with its bytes. Other formats are linked to, but never written."""
        for place in self.places:
            with suppress(FileNotFoundError):  # deleted since the scan
                if place.is_markdown:
                    yield place, place.file.read_bytes()

    @cached_property
    def aliases(self) -> dict[str, list[str]]:
        """The aliases of every note, by its path."""
        stated = {place.path: _aliases(decode(data)) for place, data in self.read()}
        return {place.path: stated.get(place.path, []) for place in self.places}


def _aliases(text: str) -> list[str]:
    head = text[:MAX_CHARACTERS].lower()
    may_have_some = "alias" in head or "title::" in head  # spares most notes the YAML parser
    return Markup(text).aliases if may_have_some else []
