"""Where links and pictures lead, as elements of the page."""

import re
from collections.abc import Callable
from urllib.parse import quote, unquote, urlencode

from fieldvault.serve.notes.links import link_index, names_attachment
from fieldvault.serve.notes.note import Note, note_at
from fieldvault.serve.search.hybrid.federation import LOCAL
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.web.nodes import Element, Node, element
from fieldvault.serve.web.pictures import Pictures, is_picture

_ELSEWHERE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//|www\.")
_FOLLOWED = re.compile(r"https?://|mailto:", re.IGNORECASE)
_SIZE = re.compile(r"(?:^|\|) *(\d{1,4})(?:x(\d{1,4}))? *\Z")


def anchor(heading: str) -> str:
    """Equal for a heading and for both ways to link to it: `#Set up` and `#set-up`."""
    words = re.sub(r"[^\w\s-]", "", heading.casefold()).replace("-", " ").split()
    return "^" * heading.startswith("^") + "-".join(words)  # `^` names a block


def note_address(note_id: str, vault: str, **parameters: object) -> str:
    query = urlencode(parameters if vault == LOCAL else {**parameters, "vault": vault})
    return f"/note/{quote(note_id)}{'?' if query else ''}{query}"


def is_inert(destination: str) -> bool:
    """Whether it has a scheme that the page does not follow, such as `javascript:`."""
    return bool(_ELSEWHERE.match(destination.strip()) and not _FOLLOWED.match(destination))


def external_link(address: str, *label: Node) -> Element:
    if not _FOLLOWED.match(address):
        return element("span", {"class": "inert", "title": f"Not opened: {address[:200]}"}, *label)
    return element("a", {"href": address, "rel": "noreferrer", "target": "_blank"}, *label)


def unlinked(node: Node) -> Node:
    """Return a node with its links made plain, for use inside a link, as a badge is."""
    if isinstance(node, str):
        return node
    head = element("span") if node[0] == "a" else node[:2]
    return [*head, *map(unlinked, node[2:])]


class Links:
    """The links of a text that lies in no source, and so can name no note and no picture."""

    def link(self, destination: str, is_wiki: bool, *label: Node) -> Element:
        return external_link(destination, *label)

    def image(self, destination: str, is_wiki: bool, description: str) -> Element:
        """Return a link in a picture's place: fetching it would tell its host who is reading."""
        name = _SIZE.sub("", description) or destination.rpartition("/")[2][:60] or "image"
        kind = "unembedded" if is_wiki and not is_picture(destination) else "unfetched"
        return element("span", {"class": kind}, self.link(destination, is_wiki, name))

    def tag(self, written: str) -> Node:
        return written


class NoteLinks(Links):
    """The links of a note. `embed(note, heading)` shows another in its place, if it can."""

    def __init__(
        self,
        snapshot: Snapshot,
        note: Note,
        vault: str,
        pictures: Pictures,
        embed: Callable[[Note, str], list[Node] | None],
    ) -> None:
        self._snapshot, self._note, self._vault = snapshot, note, vault
        self._pictures, self._embed = pictures, embed
        self._tags = {tag.lower() for tag in note.tags}

    def link(self, destination: str, is_wiki: bool, *label: Node) -> Element:
        if not is_wiki and _ELSEWHERE.match(destination):
            return external_link(destination, *label)
        target, heading = _parts(destination, is_wiki)
        if found := self._note_named(target, is_wiki):
            fragment = f"#{quote(anchor(heading))}" if heading else ""
            return element("a", {"href": note_address(found.id, self._vault) + fragment}, *label)
        if names_attachment(target):
            return element("span", {"class": "inert", "title": f"Not a note: {target}"}, *label)
        return element("span", {"class": "dead", "title": f"No note is called {target}"}, *label)

    def image(self, destination: str, is_wiki: bool, description: str) -> Element:
        target, heading = _parts(destination, is_wiki)
        if is_wiki or not _ELSEWHERE.match(destination):
            if address := self._pictures.address(target, self._note):
                size = _SIZE.search(description)
                shown = {"src": address, "alt": _SIZE.sub("", description), "loading": "lazy"}
                width, height = size.groups() if size else (None, None)
                return element("img", shown | {"width": width, "height": height})
            other = self._note_named(target, is_wiki) if target or heading else None
            if other and (nodes := self._embed(other, heading)) is not None:
                title = " › ".join(filter(None, [other.title, heading.partition("^")[0]]))
                source = element("p", {"class": "source"}, self.link(destination, is_wiki, title))
                return element("div", {"class": "embed"}, source, *nodes)
        return super().image(destination, is_wiki, description)

    def tag(self, written: str) -> Node:
        if written[1:].lower() not in self._tags:
            return written
        address = f"/search?{urlencode({'tag': written[1:]})}"
        return element("a", {"class": "tag", "href": address}, written)

    def _note_named(self, target: str, is_wiki: bool) -> Note | None:
        if not target:
            return self._note
        resolver = link_index(self._snapshot).resolver
        path = resolver.resolve(target, self._note.path, "wiki" if is_wiki else "markdown")
        return note_at(self._snapshot, path) if path else None


def _parts(destination: str, is_wiki: bool) -> tuple[str, str]:
    """Return the file that is named, and the last of the headings after it."""
    # In a table the bar before a label is written `\|`.
    target, _, headings = destination.removesuffix("\\").partition("#")
    heading = headings.rpartition("#")[2]
    return (target.strip(), heading.strip()) if is_wiki else (unquote(target), unquote(heading))
