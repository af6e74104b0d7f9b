"""How well one conversation answers a question, and which of its turns to show.

A turn seldom says everything: its subject was named a turn earlier, or is named again an hour
later. So the evidence is the best turn with its neighbours, the words anywhere in the
conversation, that turn's meaning, and its date.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from datetime import date
from math import exp, sqrt
from typing import TYPE_CHECKING, NamedTuple

from fieldvault.schemas.kinds import CONVERSATION
from fieldvault.schemas.kinds.conversation import ROLES
from fieldvault.serve.conversations.spans import Span, Spans
from fieldvault.serve.conversations.words import Word, Words, rarity
from fieldvault.serve.search.hybrid.coverage import COSINE_FLOOR, PHRASE_BONUS, UNEMBEDDED_COSINE
from fieldvault.serve.search.periods import mention_in
from fieldvault.serve.search.scope import EVERYTHING, Where
from fieldvault.serve.snapshot import Snapshot

if TYPE_CHECKING:
    from fieldvault.serve.search.semantic.index import Similarities

# The unit is a turn that has all of the question's words, in a conversation that has them once.
NEIGHBOURS = (1.0, 0.8, 0.5)  # what a word counts for, by how many turns away it is
ANYWHERE = 0.5  # the part for words anywhere; the best turn and its neighbours have the rest
MEANING = 1.25  # for each unit of cosine
DATE = 1.0  # for a day that the question names, and that no other conversation has
PAIRS = 0.15  # for words that follow each other as they do in the question
OUTPUT = 0.7  # a word that a program printed says less than one that somebody chose
FAILED = 0.85  # so that a command which worked comes before its failed twin
NEAR_THE_DATE = 0.5
_K1, _B = 1.2, 0.75  # BM25's usual constants
_SHORT_WORDS = 50  # up to here a turn's length does not count: a greeting is no better for it
_TURNS_JUDGED = 8
_NEAREST = 300


class Scored(NamedTuple):
    """A turn, on the scale of a note's passages."""

    score: float
    row: int
    share: float  # of the question's words
    cosine: float | None


class Judged(NamedTuple):
    evidence: float
    span: Span
    turns: list[Scored]  # the one to show is first


class Judge:
    """Scores conversations, and their turns, against one question.

    `word_weight` is what holding every word is worth beside a cosine; 0 goes by meaning alone.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        question: str,
        where: Where,
        near: "Similarities | None",
        word_weight: float,
        prose_weight: float,
    ) -> None:
        self._db = snapshot.db
        self._where = where
        self._near = near
        self._word_weight = word_weight
        self._priors = {
            role: 1 if role in ("command", "output") else prose_weight for role in ROLES
        }
        self.spans = spans = snapshot.derived(Spans)
        self._mention = mention = mention_in(question, spans.years, date.today())
        self.dated: dict[Span, float] = {}  # how near each is to the time that is named
        self.date_weight = 0.0
        if mention:
            self.dated = {s: mention.nearness(s.started, s.ended) for s in spans.newest_first}
            # Like a word, a date says less the more conversations have it.
            self.date_weight = DATE * (1 - sum(self.dated.values()) / (len(spans) + 1)) ** 2
        self.words = Words(snapshot, question * bool(word_weight), mention.words if mention else ())
        rarities = [rarity(self._conversations_with(word), len(spans)) for word in self.words.each]
        self._weights_anywhere = [one / sum(rarities) for one in rarities]
        self.nearest: dict[Span, list[int]] = defaultdict(list)  # rows; the nearest first in both
        floor = COSINE_FLOOR if word_weight else -1
        batches = near.nearest(_NEAREST, floor, [CONVERSATION.name]) if near else iter(())
        for neighbour in next(batches, []):
            self.nearest[spans.of(neighbour.row)].append(neighbour.row)

    def judged(self, span: Span) -> Judged | None:
        """Score a conversation, or return None if no turn both matches and passes the filters."""
        if not (allowed := self._allowed(span)):
            return None
        words, first, last = self.words, span.first, span.last
        shape = self._db.execute(
            "SELECT shape FROM conversations WHERE first_row = ?", (first,)
        ).get
        roles, lengths = shape[::2], shape[1::2]
        held = [
            {row: _STRENGTHS[roles[row - first]][lengths[row - first]] for row in rows}
            for rows in (words.rows_between(word, first, last) for word in words.each)
        ]
        own: dict[int, float] = defaultdict(float)
        for word, strengths in zip(words.each, held, strict=True):
            for row, strength in strengths.items():
                own[row] += word.weight * strength
        quoted = set(words.rows_between(words.quoted, first, last))
        matching = sorted(
            filter(allowed.__contains__, own), key=lambda r: (r not in quoted, -own[r], r)
        )
        chosen = [*matching[:_TURNS_JUDGED], *self.nearest.get(span, [])[: _TURNS_JUDGED // 2]]
        if not chosen and self.dated.get(span, 0) > NEAR_THE_DATE:
            chosen = [min(allowed)]
        if not chosen:
            return None
        paired = Counter(
            row for pair in words.pairs for row in words.rows_between(pair, first, last)
        )
        cosines = self._near.of(CONVERSATION.name, chosen) if self._near else {}
        best: dict[int, tuple[float, Scored]] = {}
        for row, timely, has_failed in self._circumstances(chosen):
            role, share = ROLES[roles[row - first]], self._with_neighbours(row, held)
            cosine = cosines.get(row, UNEMBEDDED_COSINE * share if self._near else 0)
            bonus = PHRASE_BONUS * (row in quoted)
            evidence = (1 - ANYWHERE) * share + MEANING * cosine + timely + bonus
            evidence += PAIRS * paired[row] / max(len(words.pairs), 1)
            # A user who put the same question gave no answer to it.
            score = cosine + self._word_weight * (share + timely + bonus * (role != "user"))
            worth = FAILED if has_failed else 1
            score *= worth * self._priors[role]
            best[row] = worth * evidence, Scored(score, row, max(share, timely), cosines.get(row))
        ranked = sorted(best.values(), key=lambda pair: (-pair[0], pair[1].row))
        rest = (
            Scored(self._word_weight * own[row] * min(self._priors.values()), row, own[row], None)
            for row in matching
            if row not in best
        )
        runs: dict[int, Scored] = {}  # a command and its output are one hit
        for turn in (*(turn for _, turn in ranked), *rest):
            runs.setdefault(turn.row - (ROLES[roles[turn.row - first]] == "output"), turn)
        return Judged(ranked[0][0] + ANYWHERE * self._anywhere(span, held), span, [*runs.values()])

    def _with_neighbours(self, row: int, held: list[dict[int, float]]) -> float:
        """Return the share of the question that a turn holds, helped by the turns around it."""
        return sum(
            word.weight * max(part * strengths.get(row + away, 0) for away, part in _AROUND)
            for word, strengths in zip(self.words.each, held, strict=True)
            if strengths
        )

    def _anywhere(self, span: Span, held: list[dict[int, float]]) -> float:
        """Return BM25 of the whole conversation, as a share.

        Repeats add less and less, and a long one, which holds many words by chance, needs more.
        """
        length = max((span.last - span.first + 1) / self.spans.mean_rows, 1)
        damping = _K1 * (1 - _B + _B * length)
        counts = (sum(strengths.values()) for strengths in held)
        return sum(
            weight * count * (1 + _K1) / (count + damping)
            for weight, count in zip(self._weights_anywhere, counts, strict=True)
        )

    def _conversations_with(self, word: Word) -> float:
        if word.rows is None:  # as many as if its rows fell at random
            return len(self.spans) * (1 - exp(-word.holders / len(self.spans)))
        return len({*map(self.spans.of, word.rows)})

    def _allowed(self, span: Span) -> Collection[int]:
        if self._where == EVERYTHING:
            return range(span.first, span.last + 1)
        query = f"SELECT row FROM turns t WHERE row BETWEEN ? AND ? AND ({self._where.sql})"
        return {row for (row,) in self._db.execute(query, (*span[:2], *self._where.values))}

    def _circumstances(self, rows: list[int]) -> Iterator[tuple[int, float, bool]]:
        """Yield each row, what it gains by its own time, and whether it is a command that failed.

        A conversation may go on for weeks, so its span of time is not enough.
        """
        for row, time, has_failed in self._db.execute(
            "SELECT row, time, role = 'command' AND exit_status FROM turns"
            " WHERE row IN (SELECT value FROM json_each(?))",
            (json.dumps(rows),),
        ):
            nearness = self._mention.nearness(time, time) if self._mention else 0
            yield row, self.date_weight * nearness, bool(has_failed)


def _strength(role: str, words: int) -> float:
    """Return what one use of a word counts for in a row: less in a long one, as in BM25."""
    length = sqrt(max(words / _SHORT_WORDS, 1))
    return (1 + _K1) / (1 + _K1 * length) * (OUTPUT if role == "output" else 1)


_STRENGTHS = [[_strength(role, words) for words in range(256)] for role in ROLES]
_AROUND = [(side * away, part) for away, part in enumerate(NEIGHBOURS) for side in (-1, 1)][1:]
