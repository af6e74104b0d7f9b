"""BM25 as a share of the query: 1 for a row of average length that has each word once.

Raw BM25 grows with the size of a corpus and the length of a query. As a share it compares across
kinds and vaults, and with a cosine. It also makes the weight of keywords follow the query: when no
row has the rare words, as with a paraphrase, every share is small and meaning decides.
"""

from collections import defaultdict
from functools import cached_property
from itertools import islice, pairwise
from math import log

from fieldvault.schemas.kinds import Kind
from fieldvault.serve.search.keyword import Ranking
from fieldvault.serve.search.keyword.query import parse_query
from fieldvault.serve.search.keyword.terms import alternatives, count_rows, phrase
from fieldvault.serve.search.rows import size_of
from fieldvault.serve.search.scope import Where
from fieldvault.serve.snapshot import Snapshot

_K1 = 1.2  # fixed in FTS5
LITERAL_BONUS = 2.0  # text found as it was typed, punctuation and all, comes first
PHRASE_BONUS = 1.5  # for all of the query's words in a row, as in a remembered error message
# For two of a question's words in a row, if an author used them within a sentence or so.
_NEAR_BONUS, _NEAR_WORDS = 0.6, 20
COSINE_FLOOR = 0.2  # unrelated texts reach about this, so meaning alone must do better
UNEMBEDDED_COSINE = 0.35  # assumed of pasted output and old history that has every word


def _rows(snapshot: Snapshot, index: str, expression: str) -> set[int]:
    return {row for (row,) in snapshot.db.execute(f"SELECT rowid FROM {index}(?)", (expression,))}


class Coverage:
    """One kind's keyword matches, fetched as deep as they are asked for."""

    def __init__(self, snapshot: Snapshot, kind: Kind, query: str, where: Where) -> None:
        size = size_of(snapshot, kind)
        self.ranking = Ranking(snapshot, kind, query, where, any_terms=True)
        self.shares: dict[int, float] = {}  # by row
        self.ceiling = 0.0  # the share of the last match fetched; 0 when there are no more
        self._matches = self.ranking.matches()
        self._whole = 0.0
        self._credits: list[tuple[float, set[int]]] = []  # what these rows get besides BM25
        self._kind, index = kind, kind.fts
        self.size = size
        terms = self.ranking.terms
        counts = {one: count_rows(snapshot, index, one) for one in alternatives(terms)}
        self.unknown = [term.word for term in terms if not counts[term.expression]]
        self.rarity = {term.word: log(1 + size / (1 + counts[term.expression])) for term in terms}
        weight = kind.columns[0].weight
        self._once = weight * (_K1 + 1) / (weight + _K1)  # what BM25 gives for a word, over its idf
        for expression, holders in counts.items():
            odds = (size - holders + 0.5) / (holders + 0.5)
            if odds > 1:
                self._whole += log(odds)
            else:
                # FTS5 gives nothing for a word that half the rows hold, which in a vault of a few
                # notes is every word.
                self._credits.append((log(1 + odds), _rows(snapshot, index, expression)))
                self._whole += log(1 + odds)
        if len(terms) > 1:
            in_a_row = _rows(snapshot, index, self.ranking.as_written(phrase(query)))
            self._credits.append((PHRASE_BONUS * self._whole, in_a_row))
        wants_prose = kind.reads_as == "prose" and parse_query(query).asks != "task"
        for pair in pairwise(self.rarity) if wants_prose else ():
            near = f"text: NEAR({' '.join(map(phrase, pair))}, {_NEAR_WORDS})"
            credit = _NEAR_BONUS * min(map(self.rarity.__getitem__, pair))
            self._credits.append((credit, _rows(snapshot, index, near)))

    @cached_property
    def in_note(self) -> dict[int, float]:
        """The share of the query that each note holds anywhere, by its row.

        A question names its setting as well as its answer, and the two are seldom in one passage.
        """
        shares: dict[int, float] = defaultdict(float)
        kind, whole = self._kind, sum(self.rarity.values())
        select = f"SELECT DISTINCT document FROM {kind.fts}(?) f JOIN {kind.table} ON row = f.rowid"
        for term in self.ranking.terms:
            for (document,) in self.ranking.snapshot.db.execute(select, (term.expression,)):
                shares[document] += self.rarity[term.word] / whole
        return shares

    def fetch(self, count: int) -> list[int]:
        """Read the next `count` matches, note their `shares`, and return their rows."""
        matches = list(islice(self._matches, count))
        for match in matches:
            credit = sum(weight for weight, rows in self._credits if match.row in rows)
            # With no words, the query is punctuation, and every match holds all of it.
            share = (credit - match.score / self._once) / self._whole if self._whole else 1.0
            self.shares[match.row] = share + (LITERAL_BONUS if match.is_literal else 0)
        self.ceiling = self.shares[matches[-1].row] if len(matches) == count else 0.0
        return [match.row for match in matches]
