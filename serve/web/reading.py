"""One note, as the reader shows it."""

import json
import re
from collections.abc import Mapping
from functools import partial
from itertools import dropwhile
from typing import Any

from fieldvault.serve.notes.links import link_index
from fieldvault.serve.notes.note import Note, find_note, notes_in_rows
from fieldvault.serve.search.hybrid.federation import LOCAL, member
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.web.nodes import Node, is_tag, marked, text_in, wrapped
from fieldvault.serve.web.render.links import Links, external_link, note_address
from fieldvault.serve.web.render.notes import Reader
from fieldvault.serve.web.searching import matcher
from fieldvault.serve.web.snapshots import last_differing

_SHOWN_IN_HEADER = {"title", "tags", "status", "type", "summary", "date"}
_WIKI_LINK = re.compile(r"\[\[[^\[\]\n]{1,1000}\]\]")


def note_page(vault: Vault, given: Mapping[str, str]) -> dict[str, Any]:
    name = given.get("vault", LOCAL)
    snapshot = member(vault, name).snapshot()
    note = find_note(snapshot, given.get("note", ""))
    reader = Reader(snapshot, name)
    links = reader.links(note)
    body, outline = reader.rendered(note)
    body = list(dropwhile(partial(_only_states_properties, note), body))
    if body and is_tag(body[0], "h2") and text_in(body[:1]).strip() == note.title:
        body, outline = body[1:], outline[1:]
    if query := given.get("q", "").strip():
        body = marked(body, matcher(snapshot, query))
    return note.described() | {
        "path": note.path,
        "date": note.field("date"),
        "wordCount": note.word_count,
        "statesStatus": note.field("status") is not None,
        "frontMatterError": note.front_matter_error,
        "properties": [
            [key, _property(value, links)]
            for key, value in note.front_matter.items()
            if value and key.lower() not in _SHOWN_IN_HEADER and value != note.summary
        ],
        "hasChanged": name == LOCAL and bool(last_differing(vault.store, snapshot, note)),
        "body": body,
        "outline": outline,
        **_neighbours(snapshot, note, name),
    }


def _only_states_properties(note: Note, block: Node) -> bool:
    """Whether it is Logseq's or Org's `key:: value` lines, which the header shows already."""
    lines = text_in([block]).split("\n") if is_tag(block, "p") else [""]
    return all("::" in line and note.written(line.partition("::")[0]) for line in lines)


def _property(value: Any, links: Links) -> list[Node]:
    if isinstance(value, list):
        return [node for item in value for node in (", ", *_property(item, links))][1:]
    if not isinstance(value, str):
        return [json.dumps(value, ensure_ascii=False)]
    if re.fullmatch(r"https?://\S+", value):
        return [external_link(value, value)]

    def link(written: str) -> list[Any]:
        target, _, label = written[2:-2].partition("|")
        return links.link(target, True, label or target)

    return wrapped(value, (found.span() for found in _WIKI_LINK.finditer(value)), link)


def _neighbours(snapshot: Snapshot, note: Note, vault: str) -> dict[str, list[dict[str, str]]]:
    index = link_index(snapshot)
    leaving = {edge.target for edge in index.leaving(note) if edge.target is not None} - {note.row}
    first_line = {edge.source: edge.link.line for edge in reversed(index.reaching(note))}
    return {
        "links": [
            {"title": other.title, "href": note_address(other.id, vault)}
            for other in notes_in_rows(snapshot, leaving).values()
        ],
        "backlinks": [
            {"title": other.title, "href": note_address(other.id, vault, line=first_line[row])}
            for row, other in notes_in_rows(snapshot, first_line).items()
        ],
    }
