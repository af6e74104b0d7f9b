"""A note with its commands, and with the notes that it embeds in their places."""

import re

from fieldvault.schemas.formats import code_label
from fieldvault.serve.notes.note import Note, headings_of
from fieldvault.serve.search.hybrid.federation import LOCAL
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.references import reference
from fieldvault.serve.web.nodes import Node, text_in
from fieldvault.serve.web.pictures import Pictures
from fieldvault.serve.web.render.code import Command, Painter
from fieldvault.serve.web.render.links import NoteLinks, anchor, note_address
from fieldvault.serve.web.render.markdown import MAX_DEPTH, Rendered, render

MAX_RENDERED_BYTES = 2_000_000  # a larger note is shown as its source
# Beyond these an embed is a link.
MAX_EMBEDS = 200
MAX_EMBEDDED_BYTES = 500_000
MAX_EMBED_DEPTH = 3
_ITEM = re.compile(rb"[ \t]*(?=(?:[-*+]|\d+[.)]) )")

Span = tuple[int, int]


class Reader:
    """Renders notes. Make one for each page, so that a note and its embeds share the limits."""

    def __init__(self, snapshot: Snapshot, vault: str) -> None:
        self._snapshot, self._vault = snapshot, vault
        self._painter, self._pictures = Painter(), Pictures(snapshot, vault)
        self._within: list[tuple[int, Span]] = []
        self._embeds_left, self._bytes_left = MAX_EMBEDS, MAX_EMBEDDED_BYTES

    def links(self, note: Note) -> NoteLinks:
        return NoteLinks(self._snapshot, note, self._vault, self._pictures, self._embedded)

    def rendered(self, note: Note, span: Span | None = None) -> Rendered:
        data, db = self._snapshot.text(note.row), self._snapshot.db
        start, end = span = span or (note.body_start, len(data))
        line = data.count(b"\n", 0, start) + 1
        vault = None if self._vault == LOCAL else self._vault
        commands = [
            Command(reference("command", id_, vault=vault), *rest)
            for id_, *rest in db.execute(
                "SELECT id, text, shell, line FROM commands"
                " WHERE document = ? AND line >= ? AND start < ? ORDER BY line",
                (note.row, line, end),
            )
        ]
        if (label := code_label(note.path)) or end - start > MAX_RENDERED_BYTES:
            block = self._painter.block(data[start:end].decode(), label, line, commands)
            return Rendered([block], [])
        scripts = dict(
            db.execute("SELECT line, language FROM scripts WHERE document = ?", (note.row,))
        )
        self._within.append((note.row, span))
        shown = render(data[start:end], self.links(note), self._painter, line, commands, scripts)
        self._within.pop()
        return shown

    def _embedded(self, note: Note, heading: str) -> list[Node] | None:
        """Return a note, or its section or block; or None if that is absent or would repeat."""
        if len(self._within) > MAX_EMBED_DEPTH or not self._embeds_left:
            return None
        self._embeds_left -= 1
        span = self._span(note, heading)
        if not span or (note.row, span) in self._within or span[1] - span[0] > self._bytes_left:
            return None
        self._bytes_left -= span[1] - span[0]
        address = note_address(note.id, self._vault)
        return [_as_guest(node, address) for node in self.rendered(note, span).nodes]

    def _span(self, note: Note, heading: str) -> Span | None:
        data = self._snapshot.text(note.row)
        if heading.startswith("^"):
            return _block(data, note.body_start, heading)
        headings = headings_of(self._snapshot, note)
        if heading:
            named = (each for each in headings if anchor(each.name) == anchor(heading))
            return next(((each.start, each.end) for each in named), None)
        # The embed has the title above it already.
        is_titled = headings and headings[0].name == note.title
        is_first = is_titled and data[note.body_start : headings[0].start].strip().count(b"\n") == 0
        return headings[0].start if is_first else note.body_start, len(data)


def _block(data: bytes, body_start: int, name: str) -> Span | None:
    """Return the list item or paragraph that ends in `^name`, or the block above a lone one."""
    pattern = re.compile(rb"(?im)(?:^|[ \t])%s[ \t]*$" % re.escape(name.encode()))
    if not (found := pattern.search(data, body_start)):
        return None
    line_start = max(data.rfind(b"\n", 0, found.start()) + 1, body_start)
    if item := _ITEM.match(data, line_start):
        return item.end(), found.start()
    end = len(data[: found.start()].rstrip())
    fence = data.rfind(b"\n```", 0, end - len(b"```")) if data.endswith(b"```", 0, end) else -1
    return max((fence if fence >= 0 else data.rfind(b"\n\n", 0, end)) + 1, body_start), end


def _as_guest(node: Node, address: str, depth: int = 0) -> Node:
    """Return a node without its lines and anchors, which are not those of the note around it."""
    if isinstance(node, str) or depth > MAX_DEPTH:
        return text_in([node])
    attributes = {k: v for k, v in node[1].items() if k not in ("data-line", "data-anchor")}
    if attributes.get("href", "").startswith("#"):
        attributes["href"] = address + attributes["href"]
    return [node[0], attributes, *(_as_guest(child, address, depth + 1) for child in node[2:])]
