"""One snapshot's hits, best first: cosine plus a weighted share of the query's words."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from heapq import merge
from typing import TYPE_CHECKING, NamedTuple

from fieldvault.schemas.kinds import CONVERSATION, KINDS, PASSAGE, Kind
from fieldvault.serve.conversations.ranking import Ranker
from fieldvault.serve.search.explain import catalogue_of
from fieldvault.serve.search.hybrid.coverage import COSINE_FLOOR, UNEMBEDDED_COSINE, Coverage
from fieldvault.serve.search.hybrid.folding import command_shape
from fieldvault.serve.search.keyword import Ranking
from fieldvault.serve.search.keyword.highlight import Highlighter
from fieldvault.serve.search.keyword.query import parse_query
from fieldvault.serve.search.rows import chunk_text, read_row, searched_text, size_of
from fieldvault.serve.search.scope import STALE_WEIGHT, Scope, statuses
from fieldvault.serve.snapshot import Snapshot

if TYPE_CHECKING:
    from fieldvault.serve.search.semantic.index import Similarities

KEYWORD_WEIGHT = 0.5
LONE_WORD_WEIGHT = 1.0  # one word is a name to look up, more than a meaning
# Prose has more words to match than a command has, so it needs a handicap, unless it is asked for.
PROSE_WEIGHTS = {"explanation": 1.25, "question": 0.95, "task": 0.72}
_GOOD_SHARE, _GOOD_COSINE = 0.5, 0.4
_TRIVIAL_WEIGHT = 0.9
_FAILED_WEIGHT = 0.6  # a command that worked is often longer than its failed twin
_TRIVIAL = re.compile(r"\S+(?: +(?:-h|--?help|/\?))?")  # a bare program, or a call for its help
_INHERITED = 0.3  # of its passage's share: a command is too short to hold a question's words
_MOST_INHERITED = 1.5
_FROM_ITS_NOTE = 0.5  # of a passage's share
_NEARER_THAN_ITS_CODE = 0.05
_PROMPT_CHARACTERS = 60
_FIRST_DEPTH = 100
_FENCE = "(?:```|~~~).*"
_ITS_PASSAGE = (
    "(SELECT row FROM chunks WHERE document = t.document AND start <= t.start"
    " ORDER BY start DESC LIMIT 1)"
)


class Hit(NamedTuple):
    score: float
    id: int
    kind: str
    row: int
    document: int
    text_key: int
    cosine: float | None
    share: float  # of the query's words
    search: "Search"

    @property
    def is_good(self) -> bool:
        """Whether it is near enough in meaning, or has enough of the words, to be an answer."""
        return self.share >= _GOOD_SHARE or (self.cosine or 0) >= _GOOD_COSINE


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
        # A turn is judged with its whole conversation, and a row of any other kind alone.
        self._alone = [kind for kind in self.kinds if kind is not CONVERSATION]
        self.coverages = {
            kind.name: Coverage(snapshot, kind, query, scope.where(snapshot, kind))
            for kind in (self._alone if keywords else ())
        }
        self._context = self.coverages.get("passage")
        if keywords and not self._context and any(kind.in_notes for kind in self.kinds):
            self._context = Coverage(snapshot, PASSAGE, query, scope.where(snapshot, PASSAGE))
        self._query = parse_query(query)
        self._written = query
        self.asks_why = query.lower().split()[:1] == ["why"]
        self.near = near
        self._weight = 1.0
        if near:
            near.restrict(snapshot, scope)
            self._weight = LONE_WORD_WEIGHT if len(self._query.words) <= 1 else KEYWORD_WEIGHT
        self._floor = COSINE_FLOOR if keywords else -1
        self.matchers: dict[str, Coverage | Ranker] = {**self.coverages}  # of the words, by kind
        self._turns = None
        if CONVERSATION in self.kinds and query.strip():
            weights = (self._weight, PROSE_WEIGHTS[self._query.asks]) if keywords else (0, 1)
            where = scope.where(snapshot, CONVERSATION)
            self._turns = Ranker(snapshot, query, where, near, *weights)
            self.matchers |= {CONVERSATION.name: self._turns} if keywords else {}

    def highlighter(self, kind: str) -> Highlighter:
        if kind in self.matchers:
            return self.matchers[kind].ranking.highlighter
        return self._plain_highlighter

    @cached_property
    def _plain_highlighter(self) -> Highlighter:
        return Ranking(self.snapshot, PASSAGE, self._written).highlighter

    def fold_key(self, hit: Hit) -> object:
        """Return what is equal for the hits that one of them can stand for."""
        kind = KINDS[hit.kind]
        if kind.reads_as != "command":
            return hit.text_key
        asked_for = [word.lower() for word in self._query.words if len(word) > 2]
        command, _ = read_row(self.snapshot, kind, hit.row)
        return command_shape(command, self.snapshot.derived(catalogue_of), asked_for)

    def hits(self) -> Iterator[Hit]:
        """Yield the hits, best first. A command replaces a passage that says no more than it."""
        pool: Pool = {}  # not an attribute: a cycle would keep a replaced snapshot's vectors alive
        for hit in merge(self._ranked(pool), self._in_conversations(), key=order):
            code = self._code_repeated_by(hit, pool) if hit.kind == "passage" else None
            yield code._replace(score=hit.score) if code else hit

    def _in_conversations(self) -> Iterator[Hit]:
        name, select = CONVERSATION.name, "SELECT id, text_key FROM turns WHERE row = ?"
        for score, row, share, cosine in self._turns.rows() if self._turns else ():
            id_, key = self.snapshot.db.execute(select, (row,)).get
            yield Hit(score * CONVERSATION.weight, id_, name, row, 0, key, cosine, share, self)

    def _ranked(self, pool: Pool) -> Iterator[Hit]:
        """Yield all but conversations' hits, each once nothing unread is likely to beat it."""
        names = [kind.name for kind in self._alone]
        batches = self.near.nearest(_FIRST_DEPTH, self._floor, names) if self.near else iter(())
        returned: set[tuple[str, int]] = set()
        depth = _FIRST_DEPTH
        while True:
            neighbours = next(batches, [])
            ceilings = [neighbours[-1].cosine] if len(neighbours) >= depth else []
            if self._context and "passage" not in self.coverages:
                self._context.fetch(depth)
            for kind in self._alone:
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
        cosines = self.near.of(kind.name, rows) if self.near else {}
        shares = self.coverages[kind.name].shares if self.coverages else {}
        around = self._context.shares if self._context else {}
        status = self.snapshot.derived(statuses)
        is_code = kind.reads_as != "prose"
        columns = (
            "t.document" if kind.in_notes else "0",
            _ITS_PASSAGE if kind.in_notes and is_code else "NULL",
            kind.text if kind.reads_as == "command" else "''",
            kind.failed,
        )
        for row, id_, key, document, chunk, command, failed in self.snapshot.db.execute(
            f"SELECT row, id, text_key, {', '.join(map(str, columns))} FROM {kind.table} t"
            " WHERE row IN (SELECT value FROM json_each(?))",
            (json.dumps(rows),),
        ):
            cosine, share = cosines.get(row), shares.get(row, 0)
            if failed:  # nor does it gain by being just what was typed
                share = min(share, 1)
            # A line of history is its own passage.
            context = (around.get(chunk, 0) if kind.in_notes else share) if is_code else 0
            words = share + _INHERITED * min(context, _MOST_INHERITED)
            if kind is PASSAGE and self._context and len(self._query.words) > 1:
                words += _FROM_ITS_NOTE * (self._context.in_note.get(document, 0) - min(share, 1))
            score = self._weight * words
            if self.near:
                score += UNEMBEDDED_COSINE * min(share, 1) if cosine is None else cosine
            if self.coverages:  # by meaning alone, a score stays a cosine
                score *= self._prior(kind, command) * (_FAILED_WEIGHT if failed else 1)
            if status.get(document) == "stale":
                score *= STALE_WEIGHT
            yield Hit(score, id_, kind.name, row, document, key, cosine, share, self)

    def _prior(self, kind: Kind, command: str) -> float:
        """Return how likely such a row is to be what was asked for, whatever it says."""
        if kind.reads_as == "prose":
            return kind.weight * PROSE_WEIGHTS[self._query.asks]
        is_trivial = len(self._query.words) > 1 and _TRIVIAL.fullmatch(command)
        return kind.weight * (_TRIVIAL_WEIGHT if is_trivial else 1)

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
        if (words := self._words_in(text)) and self._query.asks != "explanation":
            return code if words <= self._words_in(code_text) else None
        # It matched by its heading or its meaning, so whatever else it says may be the answer.
        return code if len(text) <= len(code_text) + _PROMPT_CHARACTERS else None

    def _words_in(self, text: str) -> set[str]:
        return self.highlighter("passage").words_in([text])[0]


def distinct(hits: Iterable[Hit]) -> Iterator[Hit]:
    """Yield the best of the hits that say the same, whatever their kind or vault."""
    seen: set[object] = set()
    for hit in hits:
        if hit.text_key not in seen and (key := hit.search.fold_key(hit)) not in seen:
            seen.update((hit.text_key, key))
            yield hit
