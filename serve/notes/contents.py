"""The ways into a whole folder of notes: a sorted list, an outline, and a tour by PageRank."""

import re
from collections.abc import Sequence
from typing import Any
from unicodedata import combining, normalize

from fieldvault.serve.notes.budget import size
from fieldvault.serve.notes.links import every_edge
from fieldvault.serve.notes.note import Note, all_notes, each_note, headings_of
from fieldvault.serve.search.scope import STALE_WEIGHT, Scope, rows_in
from fieldvault.serve.snapshot import Snapshot


def by_title(snapshot: Snapshot, tag: str | None = None) -> list[Note]:
    return list(each_note(snapshot, rows_by_title(snapshot, tag)))


def rows_by_title(snapshot: Snapshot, tag: str | None = None) -> list[int]:
    """Return the notes' rows in dictionary order of title, whatever the locale. Ties go by id."""
    rows = snapshot.derived(_rows_by_title)
    return list(filter(rows_in(snapshot, Scope(tag=tag).notes).__contains__, rows)) if tag else rows


def rows_by_id(snapshot: Snapshot) -> list[int]:
    return list(snapshot.derived(_titles_by_id))


def _titles_by_id(snapshot: Snapshot) -> dict[int, str]:
    without_extension = "substr(path, 1, length(path) - 3)"
    return dict(
        snapshot.db.execute(
            f"SELECT row, title FROM documents ORDER BY {without_extension}, sha256"
        )
    )


def _rows_by_title(snapshot: Snapshot) -> list[int]:
    titles = snapshot.derived(_titles_by_id)
    return sorted(titles, key=lambda row: _unaccented(titles[row].casefold()))


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    return "".join(letter for letter in normalize("NFKD", text) if not combining(letter))


def outline(
    snapshot: Snapshot, rows: Sequence[int], max_depth: int, max_chars: int
) -> dict[str, Any]:
    """Return the headings of as many whole notes as fit in `max_chars`, and of one at least."""

    def reply(blocks: list[str]) -> dict[str, Any]:
        omitted = len(rows) - len(blocks)
        mark = [f"[truncated: {omitted} note{'s' * (omitted > 1)} omitted]"] if omitted else []
        text = "\n\n".join([*blocks, *mark])
        return {"outline": text, "truncated": bool(omitted), "noteCount": len(blocks)}

    blocks: list[str] = []
    spent = 0
    for note in each_note(snapshot, rows):
        blocks.append(_block(snapshot, note, max_depth))
        spent += size(blocks[-1])
        if spent > max_chars:
            break
    while len(blocks) > 1 and (excess := size(reply(blocks)) - max_chars) > 0:
        while len(blocks) > 1 and excess > 0:
            excess -= size(blocks.pop()) + 2  # two escaped line breaks, less the quotes
    return reply(blocks)


def _block(snapshot: Snapshot, note: Note, max_depth: int) -> str:
    headings = (
        f"{'  ' * (heading.level - 1)}{'#' * heading.level} {heading.name}"
        for heading in headings_of(snapshot, note)
        if 2 <= heading.level <= max_depth
    )
    return "\n".join([f"# {note.title} ({note.id})", *headings])


_DAMPING = 0.85
_ROUNDS = 30
_TOLERANCE = 1e-6
_ENTRANCE = re.compile(r"(^|/)(overview|vault[-_]?summary)\.md$", re.IGNORECASE)
_ENTRANCE_WEIGHT = 3
_IN_DEGREE_SHARE = 0.3


def tour(snapshot: Snapshot) -> dict[int, float]:
    """By row, the score of every note that is not deprecated; the best first."""
    return snapshot.derived(_ranked)


def _ranked(snapshot: Snapshot) -> dict[int, float]:
    import numpy

    everything = all_notes(snapshot)
    notes = [note for note in everything if note.status != "deprecated"]
    if not notes:
        return {}
    count = len(notes)
    place = {note.row: index for index, note in enumerate(notes)}
    pairs = [
        place[source] * count + place[target]
        for source, target, _ in every_edge(snapshot, everything)
        if source != target and source in place and target in place
    ]
    sources, targets = numpy.divmod(numpy.unique(numpy.array(pairs, dtype=int)), count)
    out_degree = numpy.bincount(sources, minlength=count)
    in_degree = numpy.bincount(targets, minlength=count)
    weights = numpy.array([_ENTRANCE_WEIGHT if _ENTRANCE.search(n.path) else 1 for n in notes])
    teleport = weights / weights.sum()

    rank = numpy.full(count, 1 / count)
    for _ in range(_ROUNDS):
        passed_on = numpy.bincount(targets, rank[sources] / out_degree[sources], minlength=count)
        stranded = rank[out_degree == 0].sum()
        before, rank = (
            rank,
            _DAMPING * (passed_on + stranded * teleport) + (1 - _DAMPING) * teleport,
        )
        if abs(rank - before).sum() < _TOLERANCE:
            break

    popularity = in_degree / max(in_degree.max(), 1) / count
    scores = (1 - _IN_DEGREE_SHARE) * rank + _IN_DEGREE_SHARE * popularity
    scores *= [STALE_WEIGHT if note.status == "stale" else 1 for note in notes]
    # Rounded first, so that rounding noise never outranks the order of ids.
    rounded = (float(f"{score:.6g}") for score in scores)
    rows = (note.row for note in notes)
    return dict(sorted(zip(rows, rounded, strict=True), key=lambda ranked: -ranked[1]))
