"""One snapshot's hits, best first: cosine plus a weighted share of the query's words."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from fieldvault.schemas.kinds import KINDS, NO_CHUNK, PASSAGE, Kind
from fieldvault.serve.search.hybrid.coverage import Coverage
from fieldvault.serve.search.keyword import Ranking
from fieldvault.serve.search.keyword.highlight import Highlighter
from fieldvault.serve.search.keyword.query import parse_query
from fieldvault.serve.search.rows import chunk_text, searched_text, size_of
from fieldvault.serve.search.scope import Scope, statuses
from fieldvault.serve.snapshot import Snapshot

if TYPE_CHECKING:
    from fieldvault.serve.search.semantic.index import Similarities

KEYWORD_WEIGHT = 0.5
LONE_WORD_WEIGHT = 1.0  # one word is a name to look up, more than a meaning
STALE_WEIGHT = 0.7
COSINE_FLOOR = 0.2  # unrelated texts reach about this, so meaning alone must do better
_UNEMBEDDED_COSINE = 0.35  # assumed of pasted output and old history that has every word
_INHERITED = 0.8  # of its passage's share: a command is too short to hold a question's words
_NEARER_THAN_ITS_CODE = 0.05
_PROMPT_CHARACTERS = 60
_FIRST_DEPTH = 100
_FENCE = "(?:```|~~~).*"


class Hit(NamedTuple):
    score: float
    id: int
    kind: str
    row: int
    document: int
    text_key: int
    cosine: float | None
    search: "Search"


Pool = dict[tuple[str, int], Hit]  # every hit scored so far, by kind and row


def order(hit: Hit) -> tuple[float, int]:
    return -hit.score, hit.id


class Search:
    """One query on one snapshot. It ranks by meaning with `near`, and by words with `keywords`."""

    def __init__(
        self,
        vault: str,
        snapshot: Snapshot,
        query: str,
        scope: Scope,
        near: "Similarities | None",
        *,
        keywords: bool = True,
    ) -> None:
        self.vault = vault
        self.snapshot = snapshot
        self.scope = scope
        self.kinds = [kind for kind in scope.kinds if size_of(snapshot, kind)]
        self.coverages = {
            kind.name: Coverage(snapshot, kind, query, scope.where(snapshot, kind))
            for kind in (self.kinds if keywords else ())
        }
        self._query = query
        self._near = near
        self._weight = 1.0
        if near:
            near.restrict(snapshot, scope)
            is_lone = len(parse_query(query).words) <= 1
            self._weight = LONE_WORD_WEIGHT if is_lone else KEYWORD_WEIGHT
        self._floor = COSINE_FLOOR if keywords else -1

    def highlighter(self, kind: str) -> Highlighter:
        if kind in self.coverages:
            return self.coverages[kind].ranking.highlighter
        return self._plain_highlighter

    @cached_property
    def _plain_highlighter(self) -> Highlighter:
        return Ranking(self.snapshot, PASSAGE, self._query).highlighter

    def hits(self) -> Iterator[Hit]:
        """A passage that says no more than a command in it gives its place to that command."""
        pool: Pool = {}  # not an attribute: a cycle would keep a replaced snapshot's vectors alive
        for hit in self._ranked(pool):
            code = self._code_repeated_by(hit, pool) if hit.kind == "passage" else None
            yield code._replace(score=hit.score) if code else hit

    def _ranked(self, pool: Pool) -> Iterator[Hit]:
        """Reads each ranking only until nothing unread is likely to beat what comes next."""
        batches = self._near.nearest(_FIRST_DEPTH, self._floor) if self._near else iter(())
        returned: set[tuple[str, int]] = set()
        depth = _FIRST_DEPTH
        while True:
            neighbours = next(batches, [])
            ceilings = [neighbours[-1].cosine] if len(neighbours) >= depth else []
            for kind in self.kinds:
                rows = [neighbour.row for neighbour in neighbours if neighbour.kind == kind.name]
                if coverage := self.coverages.get(kind.name):
                    rows += coverage.fetch(depth)
                    if coverage.ceiling:
                        ceilings.append(self._weight * coverage.ceiling)
                pool.update({(hit.kind, hit.row): hit for hit in self._scored(kind, rows)})
            for hit in sorted(pool.values(), key=order):
                if ceilings and hit.score < max(ceilings):
                    break
                if (hit.kind, hit.row) not in returned:
                    returned.add((hit.kind, hit.row))
                    yield hit
            if not ceilings:
                return
            depth *= 2

    def _scored(self, kind: Kind, rows: list[int]) -> Iterator[Hit]:
        if not rows:
            return
        embedded = self._near.of(kind.name, rows) if self._near else {}
        shares, around = self._shares(kind.name), self._shares("passage")
        status = self.snapshot.derived(statuses)
        for row, id_, document, key in self.snapshot.db.execute(
            f"SELECT row, id, {'document' if kind.in_notes else 0}, text_key"
            f" FROM {kind.table} WHERE row IN (SELECT value FROM json_each(?))",
            (json.dumps(rows),),
        ):
            cosine, chunk = embedded.get(row, (None, NO_CHUNK))
            share = max(shares.get(row, 0), _INHERITED * min(around.get(chunk, 0), 1))
            score = self._weight * share
            if self._near:
                score += _UNEMBEDDED_COSINE * min(share, 1) if cosine is None else cosine
            if status.get(document) == "stale":
                score *= STALE_WEIGHT
            yield Hit(score * kind.weight, id_, kind.name, row, document, key, cosine, self)

    def _shares(self, kind: str) -> dict[int, float]:
        return self.coverages[kind].shares if kind in self.coverages else {}

    def _code_repeated_by(self, passage: Hit, pool: Pool) -> Hit | None:
        """The best command or script in the passage, if it accounts for the passage's match."""
        db = self.snapshot.db
        start, end = db.execute("SELECT start, end FROM chunks WHERE row = ?", (passage.row,)).get
        inside = db.execute(
            "SELECT 'command', row FROM commands WHERE document = ?1 AND start BETWEEN ?2 AND ?3"
            " UNION ALL"
            " SELECT 'script', row FROM scripts WHERE document = ?1 AND start BETWEEN ?2 AND ?3",
            (passage.document, start, end - 1),
        )
        code = min(filter(None, map(pool.get, inside)), key=order, default=None)
        if code is None or (passage.cosine or 0) > (code.cosine or 0) + _NEARER_THAN_ITS_CODE:
            return None
        text = re.sub(_FENCE, "", chunk_text(self.snapshot, passage.document, start, end))
        code_text = searched_text(self.snapshot, KINDS[code.kind], code.row)
        if words := self._words_in(text):
            return code if words <= self._words_in(code_text) else None
        # It matched by its heading or its meaning, so whatever else it says may be the answer.
        return code if len(text) <= len(code_text) + _PROMPT_CHARACTERS else None

    def _words_in(self, text: str) -> set[str]:
        return {text[start:end].lower() for start, end in self.highlighter("passage").spans(text)}


def distinct(hits: Iterable[Hit]) -> Iterator[Hit]:
    """The best hit of each text, whatever its kind or vault."""
    seen = set()
    for hit in hits:
        if hit.text_key not in seen:
            seen.add(hit.text_key)
            yield hit
