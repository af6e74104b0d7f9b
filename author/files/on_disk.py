"""Every note as it is on disk now, for decisions that a stale snapshot must not make."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from fieldvault.author.edit.markup import Markup
from fieldvault.author.files.paths import Place, Places
from fieldvault.core.text import decode
from fieldvault.pipeline.parse.markdown.front_matter import MAX_CHARACTERS
from fieldvault.pipeline.sources.inputs import last_seen, survey


class Shelf:
    def __init__(self, places: Places) -> None:
        settings = places.settings
        files = survey(settings, places.sources, last_seen(settings.store)).files
        self.places = [
            Place(source, path) for source in places.sources for path in files.get(source.path, ())
        ]

    def read(self) -> Iterator[tuple[Place, bytes]]:
        for place in self.places:
            with suppress(FileNotFoundError):  # deleted since the scan
                yield place, place.file.read_bytes()

    @cached_property
    def aliases(self) -> dict[str, list[str]]:
        """By path. Every note is here, with or without aliases."""
        return {place.path: _aliases(decode(data)) for place, data in self.read()}


def _aliases(text: str) -> list[str]:
    may_have_some = "alias" in text[:MAX_CHARACTERS].lower()  # spares most notes the YAML parser
    return Markup(text).aliases if may_have_some else []
