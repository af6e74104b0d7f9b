"""The notes around some others, most closely linked first."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from fieldvault.serve.notes.budget import shortened
from fieldvault.serve.notes.links import Edge, link_index
from fieldvault.serve.notes.note import Note, notes_in_rows, opening
from fieldvault.serve.notes.records import Files
from fieldvault.serve.snapshot import Snapshot

_EXPANDED = 3  # how many of the first hop lead on to a second
_SHORTEST_SNIPPET = 100

Neighbour = tuple[Note, dict[str, Any]]


def neighbours(
    snapshot: Snapshot, anchors: Sequence[Note], depth: int, room: int
) -> tuple[list[dict[str, Any]], bool]:
    """Return the neighbours whose snippets fit in `room` characters, and whether room ran out."""
    kept: list[dict[str, Any]] = []
    for note, entry in _outwards(snapshot, anchors, depth):
        if room < _SHORTEST_SNIPPET:
            return kept, True
        kept.append(entry | {"snippet": None})
        if passage := opening(snapshot, note):
            kept[-1]["snippet"] = {
                "heading": passage.heading,
                "text": shortened(passage.text, room),
            }
            room -= len(passage.text)
            if room < 0:
                return kept, True
    return kept, False


def _outwards(snapshot: Snapshot, anchors: Sequence[Note], depth: int) -> Iterator[Neighbour]:
    seen = {note.row for note in anchors}
    for distance in range(1, depth + 1):
        hop = _hop(snapshot, anchors, seen, distance)
        yield from hop
        seen |= {note.row for note, _ in hop}
        anchors = [note for note, _ in hop[:_EXPANDED]]


def _hop(
    snapshot: Snapshot, anchors: Sequence[Note], seen: set[int], distance: int
) -> list[Neighbour]:
    """Return the unseen notes that link to or from the anchors, the most closely linked first.

    A weight counts the passages that hold such a link, so that repeating one adds nothing.
    """

    @cache
    def passage_starts(document: int) -> list[int]:
        rows = snapshot.db.execute("SELECT start FROM chunks WHERE document = ?", (document,))
        return sorted(start for (start,) in rows)

    def passage_of(edge: Edge) -> tuple[int, int]:
        return edge.source, bisect_right(passage_starts(edge.source), edge.link.start)

    index = link_index(snapshot)
    forward, backward = defaultdict(set), defaultdict(set)
    for anchor in anchors:
        for edge in index.leaving(anchor):
            if edge.target is not None:
                forward[edge.target].add(passage_of(edge))
        for edge in index.reaching(anchor):
            backward[edge.source].add(passage_of(edge))

    files = Files(snapshot)
    hop: list[Neighbour] = []
    for row, note in notes_in_rows(snapshot, {*forward, *backward} - seen).items():
        out, back = len(forward[row]), len(backward[row])
        entry = {
            "id": note.id,
            "title": note.title,
            "status": note.status,
            "relation": "bidirectional" if out and back else "forward" if out else "backlink",
            "forwardWeight": out,
            "backlinkWeight": back,
            "totalWeight": out + back,
            "lastModified": files.last_modified(note),
            "distance": distance,
        }
        hop.append((note, entry))
    return sorted(hop, key=_closeness, reverse=True)  # stable, so ties stay in order of id


def _closeness(neighbour: Neighbour) -> tuple[bool, int, str]:
    _, entry = neighbour
    return entry["relation"] == "bidirectional", entry["totalWeight"], entry["lastModified"]
