"""The rows that answer a query, best first.

Rows come in tiers: those that hold the whole query as typed, those that hold each word with its
punctuation, and the rest. Within a tier BM25 decides, and then the public id; a row that repeats a
better one can be dropped, or put off until the tier's end. Text is read only for a row that is
about to be returned or passed over, so a page costs little more than the scores.
"""

import re
import typing
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from fieldvault.core.errors import BadInput
from fieldvault.schemas.kinds import Kind
from fieldvault.serve.search.keyword.highlight import Highlighter
from fieldvault.serve.search.keyword.literal import Literal, holds_all
from fieldvault.serve.search.keyword.query import MAX_QUERY_CHARS, has_token, parse_query, unquoted
from fieldvault.serve.search.keyword.terms import Term, alternatives, count_rows, phrase, terms_for
from fieldvault.serve.search.rows import index_columns, searched_text
from fieldvault.serve.search.scope import EVERYTHING, Where, all_of
from fieldvault.serve.snapshot import Snapshot

MAX_REQUIRED_TERMS = 10
_MAX_CORRECTIONS = 3
_SENTENCE_WORDS = 3
_FEW_HITS = 10
# A position is a tier, a pass over it (the second is for repeats) and a place in order of score.
_PASS = 2**32
_TIER = 2 * _PASS
Candidate = tuple[float, int, int, int]  # score, id, row, text key
# What becomes of a row whose text a better one has.
Repeats = typing.Literal["keep", "last", "drop"]
_BATCH = 32


class Match(NamedTuple):
    position: int  # `matches(position)` starts at this match
    row: int
    id: int
    score: float  # BM25: negative, and lower is better; 0 where no word was ranked
    is_literal: bool  # it holds the query's punctuation or stop words, and so came first


class _Tier(NamedTuple):
    rows: set[int]  # that have the right tokens, and so are worth reading
    literals: list[Literal]


class Candidates:
    """The scored rows of one search, fetched as far as someone looks. Places count from 0."""

    def __init__(self, rows: Iterator[Candidate]) -> None:
        self._source = rows
        self._fetched: list[Candidate] = []
        self._places: defaultdict[int, list[int]] = defaultdict(list)  # by text key
        self._keyed = 0

    def since(self, place: int) -> Iterator[tuple[int, Candidate]]:
        while place < len(self._fetched) or self._fetch_through(place):
            yield place, self._fetched[place]
            place += 1

    def rows_before(self, place: int, key: int) -> Iterator[int]:
        """The better-placed rows that have this text key."""
        for earlier in range(self._keyed, place):
            self._places[self._fetched[earlier][3]].append(earlier)
        self._keyed = max(self._keyed, place)
        return (self._fetched[earlier][2] for earlier in self._places[key] if earlier < place)

    def _fetch_through(self, place: int) -> bool:
        self._fetched += islice(self._source, place + _BATCH - len(self._fetched))
        return place < len(self._fetched)


class Ranking:
    """One kind's matches. Every word is required, unless no row has all or `any_terms` is set."""

    def __init__(
        self,
        snapshot: Snapshot,
        kind: Kind,
        query: str | None,
        where: Where = EVERYTHING,
        *,
        required: Sequence[str] = (),
        repeats: Repeats = "keep",
        any_terms: bool = False,
    ) -> None:
        _check_required(required)
        self.snapshot = snapshot
        self.query = query or ""
        self._kind = kind
        self._index = kind.fts
        self._where = where
        self._parsed = parse_query(self.query)
        self.terms = terms_for(snapshot, self._index, self._parsed.words)
        self._required = list(required)
        # A query of punctuation alone has nothing to look up, so the rows are read for it.
        self._demanded = [*map(unquoted, required), *(() if self.terms else self._parsed.literals)]
        self._demands = [Literal(text, any_case=True) for text in self._demanded]
        self._every_term = self.as_written(" AND ".join(term.expression for term in self.terms))

        self.mode = "all_terms" if self.terms or self._parsed.literals else "filtered"
        self._repeats = "keep" if self.mode == "filtered" and repeats == "last" else repeats
        if not any_terms:
            self._candidates = Candidates(self._scored(self._every_term))
        if any_terms or self._needs_broadening():
            self.mode = "any_terms" if self.terms else self.mode
            self._candidates = Candidates(self._scored(" OR ".join(alternatives(self.terms))))

    def matches(self, start: int = 0) -> Iterator[Match]:
        first_pass, first_place = divmod(start, _PASS)
        tiers = self._tiers
        for number in range(first_pass, 2 * (len(tiers) + 1)):
            tier, is_for_repeats = divmod(number, 2)
            if is_for_repeats and self._repeats != "last":
                continue
            is_literal = tier < len(tiers)
            for place, (score, id_, row, key) in self._candidates.since(first_place):
                if (
                    (not is_literal or row in tiers[tier].rows)
                    and (self._repeats == "keep" or self._is_repeat(place, key) == is_for_repeats)
                    and self._tier_of(row) == tier
                    and self._accepts(row)
                ):
                    yield Match(number * _PASS + place, row, id_, score, is_literal)
            first_place = 0

    def top(self, limit: int) -> list[Match]:
        return list(islice(self.matches(), limit))

    def ordered_score(self, match: Match) -> float:
        """BM25, lowered for a literal match by enough that scores rise from first row to last."""
        _, (best, *_) = next(self._candidates.since(0))
        return match.score + best * (len(self._tiers) - match.position // _TIER)

    @cached_property
    def highlighter(self) -> Highlighter:
        return Highlighter(self.snapshot, self.terms, [*self._parsed.literals, *self._demanded])

    def unmatched_words(self) -> list[str]:
        """The query's words that no row holds, under the filters."""
        if self.mode != "any_terms" and any(self._accepted()):
            return []
        if not self.terms:
            marks = self._parsed.literals
            is_all_there_is = len(self._demanded) == 1
            return [mark for mark in marks if is_all_there_is or not self._holds_anywhere(mark)]
        return [term.word for term in self.terms if not any(self._rows(term.expression))]

    def unmatched_required(self) -> list[str]:
        if any(self._accepted()):
            return []
        return [term for term in self._required if not self._holds_anywhere(unquoted(term))]

    def did_you_mean(self) -> str | None:
        """The query with its likely typos put right, if it has any."""
        unheard_of = (term.word for term in self.terms if self._is_unheard_of(term))
        return self.corrected([*islice(unheard_of, _MAX_CORRECTIONS)])

    def corrected(self, typos: Sequence[str]) -> str | None:
        if not typos:
            return None
        from fieldvault.serve.search.keyword.spelling import correction

        better = self.query
        for typo in typos:
            if meant := correction(self.snapshot, self._kind, typo):
                better = re.sub(rf"\b{typo}\b", meant, better)
        return better if better != self.query else None

    def as_written(self, expression: str) -> str:
        """Keep a look-up to what the user wrote. The catalogue's words only help a question."""
        has_gloss = "gloss" in index_columns(self.snapshot, self._kind)
        return f"- gloss: ({expression})" if expression and has_gloss else expression

    def _needs_broadening(self) -> bool:
        if len(self.terms) < 2:
            return False
        if len(self.terms) < _SENTENCE_WORDS or not self._parsed.stop_words:
            return not any(self._accepted())
        # The few rows that happen to hold all of a question's words are seldom its best answers.
        joint_hits = len([*islice(filter(None, self._accepted()), _FEW_HITS)])
        as_typed = " AND ".join([self._every_term, *map(phrase, self._parsed.stop_words)])
        return joint_hits == 0 or (joint_hits < _FEW_HITS and not any(self._rows(as_typed)))

    def _is_unheard_of(self, term: Term) -> bool:
        return not term.is_known and not count_rows(self.snapshot, self._index, term.expression, 1)

    def _scored(self, expression: str) -> Iterator[Candidate]:
        kind = self._kind
        where = all_of(self._where, *map(self._has_tokens, self._demanded))
        score, order = "0.0", kind.order
        if expression:
            rows, values = self._matching(where), (expression, *where.values)
            if self.mode == "any_terms" or not kind.order_beats_score:
                weight = {column.name: str(column.weight) for column in kind.columns}
                weights = ", ".join(weight[name] for name in index_columns(self.snapshot, kind))
                score, order = f"bm25({self._index}, {weights})", "1, t.id"
        else:
            rows, values = f"FROM {kind.table} t WHERE {where.sql}", where.values
        sql = f"SELECT {score}, t.id, t.row, t.text_key {rows} ORDER BY {order}"
        return _when_asked(self.snapshot, sql, values)

    def _matching(self, where: Where) -> str:
        # CROSS JOIN makes the index drive the loop; probing it for each row would be far slower.
        return (
            f"FROM {self._index} CROSS JOIN {self._kind.table} t ON t.row = {self._index}.rowid"
            f" WHERE {self._index} MATCH ? AND ({where.sql})"
        )

    def _has_tokens(self, text: str) -> Where | None:
        if not has_token(text):
            return None
        rows = f"SELECT rowid FROM {self._index} WHERE {self._index} MATCH ?"
        return Where(f"+t.row IN ({rows})", (phrase(text),))

    def _rows(self, expression: str) -> Iterator[tuple[int]]:
        sql = f"SELECT t.row {self._matching(self._where)}"
        return self.snapshot.db.execute(sql, (expression, *self._where.values))

    def _holds_anywhere(self, text: str) -> bool:
        alone = Ranking(self.snapshot, self._kind, None, self._where, required=[text])
        return bool(alone.top(1))

    @cached_property
    def _tiers(self) -> list[_Tier]:
        verbatim, literals = self._parsed.verbatim, self._parsed.literals
        wanted = [(phrase(verbatim), [verbatim])] if verbatim else []
        if literals and (findable := [t for t in self.terms if not self._is_unheard_of(t)]):
            wanted.append((" AND ".join(term.expression for term in findable), [*literals]))
        tiers = (
            _Tier({row for (row,) in self._rows(expression)}, [*map(Literal, texts)])
            for expression, texts in wanted
        )
        return [tier for tier in tiers if tier.rows]

    def _tier_of(self, row: int) -> int:
        for number, tier in enumerate(self._tiers):
            if row in tier.rows and self._holds(row, tier.literals):
                return number
        return len(self._tiers)

    def _accepts(self, row: int) -> bool:
        return not self._demands or self._holds(row, self._demands)

    def _accepted(self) -> Iterator[bool]:
        return (self._accepts(candidate[2]) for _, candidate in self._candidates.since(0))

    def _holds(self, row: int, literals: list[Literal]) -> bool:
        return holds_all(searched_text(self.snapshot, self._kind, row), literals)

    def _is_repeat(self, place: int, key: int) -> bool:
        return any(map(self._accepts, self._candidates.rows_before(place, key)))


def _when_asked(snapshot: Snapshot, sql: str, values: Sequence[typing.Any]) -> Iterator[Candidate]:
    """Run a query at its first row. As a method it would make a cycle with its Ranking, and the
    collector would then close the cursor from whichever thread it ran in."""
    yield from snapshot.db.execute(sql, values)


def _check_required(terms: Sequence[str]) -> None:
    if len(terms) > MAX_REQUIRED_TERMS:
        raise BadInput(f"At most {MAX_REQUIRED_TERMS} terms can be required.")
    if not all(term.strip() and len(term) <= MAX_QUERY_CHARS for term in terms):
        raise BadInput(f"A required term must have 1 to {MAX_QUERY_CHARS:,} characters.")
