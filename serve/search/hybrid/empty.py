"""Why filters let nothing through, so that an empty list is not taken for an answer."""

import json
from collections.abc import Collection, Iterator
from datetime import datetime
from pathlib import PurePosixPath

from fieldvault.schemas.kinds import KINDS, Kind
from fieldvault.schemas.kinds.notes import NOTE_FILTERS
from fieldvault.serve.search.rows import size_of
from fieldvault.serve.search.scope import Scope, rows_in
from fieldvault.serve.snapshot import Snapshot


def causes(scope: Scope, snapshots: Collection[Snapshot]) -> Iterator[str]:
    """Yield a sentence for each reason why no query at all could have a hit in this scope."""
    filters = scope.filters
    if not scope.kinds:
        hit = "hit" if len(scope.asked_for) == len(KINDS) else f"{_either(scope.asked_for)} hit"
        yield f"No {hit} can be filtered by {' together with '.join(f'`{f}`' for f in filters)}."
    elif not any(size_of(snapshot, kind) for snapshot in snapshots for kind in scope.kinds):
        yield f"Nothing of the kind {_either(scope.kinds)} is indexed."
    if {"after", "before"} <= filters.keys() and (
        datetime.fromisoformat(filters["after"]) > datetime.fromisoformat(filters["before"])
    ):
        yield "`after` is later than `before`."
    if "folder" in filters:
        under = scope.conditions({"folder": NOTE_FILTERS["folder"]})
        if not any(rows_in(snapshot, under) for snapshot in snapshots):
            yield "No note is in that folder. Name it from the root of its source."
    if "tags" in filters:
        yield from _unknown_tags(json.loads(filters["tags"]), snapshots)


def _either(kinds: list[Kind]) -> str:
    return " or ".join(kind.name for kind in kinds)


def _unknown_tags(wanted: list[str], snapshots: Collection[Snapshot]) -> Iterator[str]:
    """Name the tags that no note has, each with the nearest that one does."""
    from difflib import get_close_matches

    sql = "SELECT DISTINCT tag FROM document_tags"
    known = {tag for snapshot in snapshots for (tag,) in snapshot.db.execute(sql)}
    known |= {str(parent) for tag in known if "/" in tag for parent in PurePosixPath(tag).parents}
    for tag in (tag for tag in wanted if tag not in known):
        near = "".join(f"; try `{other}`" for other in get_close_matches(tag, sorted(known), 1))
        yield f"No note has the tag `{tag[:100]}`{near}."
