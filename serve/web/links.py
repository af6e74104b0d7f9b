"""Where the links and pictures of one note lead, as elements of the page and as files."""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote, urlencode

from fieldvault.serve.notes.links import link_index, names_attachment
from fieldvault.serve.notes.lint.links import visible_files
from fieldvault.serve.notes.note import Note, note_at
from fieldvault.serve.notes.resolver import Resolver
from fieldvault.serve.search.hybrid.federation import LOCAL
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.web.nodes import Element, Node, element

_ELSEWHERE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//|www\.")
_FOLLOWED = re.compile(r"https?://|mailto:", re.IGNORECASE)


def anchor(heading: str) -> str:
    """Equal for a heading and for both ways to link to it: `#Set up` and `#set-up`."""
    return "-".join(re.sub(r"[^\w\s-]", "", heading.casefold()).replace("-", " ").split())


def note_address(note_id: str, vault: str, **parameters: object) -> str:
    query = urlencode(parameters if vault == LOCAL else {**parameters, "vault": vault})
    return f"/note/{quote(note_id)}{'?' if query else ''}{query}"


def external_link(address: str, *label: Node) -> Element:
    if not _FOLLOWED.match(address):
        return element("span", {"class": "inert", "title": f"Not opened: {address[:200]}"}, *label)
    return element("a", {"href": address, "rel": "noreferrer", "target": "_blank"}, *label)


class Links:
    def __init__(self, snapshot: Snapshot, note: Note, vault: str = LOCAL) -> None:
        self._snapshot, self._note, self._vault = snapshot, note, vault

    def link(self, destination: str, is_wiki: bool, *label: Node) -> Element:
        if not is_wiki and _ELSEWHERE.match(destination):
            return external_link(destination, *label)
        target, heading = _parts(destination, is_wiki)
        if found := self._note_named(target, is_wiki):
            fragment = f"#{quote(anchor(heading.rpartition('#')[2]))}" if heading else ""
            return element("a", {"href": note_address(found.id, self._vault) + fragment}, *label)
        if names_attachment(target):
            return element("span", {"class": "inert", "title": f"Not a note: {target}"}, *label)
        return element("span", {"class": "dead", "title": f"No note is called {target}"}, *label)

    def image(self, destination: str, is_wiki: bool, description: str) -> Element:
        """Only a file beside the notes is shown: fetching any other tells its host who reads."""
        target = _parts(destination, is_wiki)[0]
        is_local = is_wiki or not _ELSEWHERE.match(destination)
        if is_local and image_file(self._snapshot, self._note, target):
            query = urlencode({"note": self._note.id, "target": target, "vault": self._vault})
            attributes = {"src": f"/ui/image?{query}", "alt": description, "loading": "lazy"}
            return element("img", attributes)
        name = description or target.rpartition("/")[2][:60] or "image"
        kind = "embed" if is_wiki and not names_attachment(target) else "unfetched"
        return element("span", {"class": kind}, self.link(destination, is_wiki, name))

    def _note_named(self, target: str, is_wiki: bool) -> Note | None:
        if not target:
            return self._note
        resolver = link_index(self._snapshot).resolver
        path = resolver.resolve(target, self._note.path, "wiki" if is_wiki else "markdown")
        return note_at(self._snapshot, path) if path else None


def _parts(destination: str, is_wiki: bool) -> tuple[str, str]:
    # In a table the bar before a label is written `\|`.
    target, _, heading = destination.removesuffix("\\").partition("#")
    return (target.strip(), heading.strip()) if is_wiki else (unquote(target), unquote(heading))


_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif")  # not SVG, which can hold script


def image_file(snapshot: Snapshot, note: Note, target: str) -> Path | None:
    """Chosen from a listing of the sources, so that no target can name a file outside them."""
    if not target.lower().endswith(_PICTURES):
        return None
    for root, pictures in snapshot.derived(_pictures).items():
        if path := pictures.resolve(target, note.path, "markdown"):
            file = Path(os.path.realpath(root / path))
            if file.is_relative_to(root) and file.is_file():
                return file
    return None


def _pictures(snapshot: Snapshot) -> dict[Path, Resolver]:
    return {
        Path(os.path.realpath(source.path)): Resolver.of(
            path for path in visible_files(source.path) if path.lower().endswith(_PICTURES)
        )
        for source in (snapshot.store.sources() if snapshot.store else [])
    }
