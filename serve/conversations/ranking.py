"""The turns that answer a question, best first, at a cost that hardly grows with their number.

Conversations are put in order by all their evidence. Where they stand among notes is decided by
single turns, scored as a note's passages are, so that sheer length never buries a note.
"""

from collections import defaultdict
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import islice
from typing import TYPE_CHECKING

from fieldvault.schemas.kinds import CONVERSATION
from fieldvault.serve.conversations.evidence import NEAR_THE_DATE, Judge, Judged, Scored
from fieldvault.serve.conversations.spans import Span
from fieldvault.serve.search.keyword import Ranking
from fieldvault.serve.search.rows import size_of
from fieldvault.serve.search.scope import Where
from fieldvault.serve.snapshot import Snapshot

if TYPE_CHECKING:
    from fieldvault.serve.search.semantic.index import Similarities

NEXT_CONVERSATION = 0.97  # each stands a little lower, so that many do not bury a note either
SAME_CONVERSATION = 0.6  # for its second hit, and less for each after that
_LOWEST_STANDING = 0.5
_AT_ONCE = 20  # conversations judged for a page by their words, and as many by their meaning


class Ranker:
    """Ranks turns for a query. `ranking`, `size`, `rarity` and `unknown` are as `Coverage`'s."""

    def __init__(
        self,
        snapshot: Snapshot,
        query: str,
        where: Where,
        near: "Similarities | None",
        word_weight: float,
        prose_weight: float,
    ) -> None:
        self._judge = Judge(snapshot, query, where, near, word_weight, prose_weight)
        self.ranking = Ranking(snapshot, CONVERSATION, query, where, any_terms=True)
        self.size = size_of(snapshot, CONVERSATION)
        words = self._judge.words.by_term
        self.rarity = {typed: word.weight for typed, word in words.items()}
        self.unknown = [typed for typed, word in words.items() if not word.holders]

    def rows(self) -> Iterator[Scored]:
        """Yield each conversation's best turn, and its others further down."""
        waiting: list[tuple[float, int, int, Scored]] = []
        ceiling, standing = float("inf"), 1.0
        for batch in self._batches():
            # The best conversation takes the best turn's score, the second the second, and so on.
            scores = sorted((judged.turns[0].score for judged in batch), reverse=True)
            for score, (_, span, (best, *others)) in zip(scores, batch, strict=True):
                ceiling = min(ceiling, score * standing)
                while waiting and -waiting[0][0] > ceiling:
                    yield _taken(waiting)
                yield best._replace(score=ceiling)
                for place, turn in enumerate(others, 1):
                    later = min(turn.score, ceiling, 1) * SAME_CONVERSATION / place**0.5
                    heappush(waiting, (-min(later, ceiling), span.id, place, turn))
                standing = max(standing * NEXT_CONVERSATION, _LOWEST_STANDING)
        while waiting:
            yield _taken(waiting)

    def _batches(self) -> Iterator[list[Judged]]:
        """Judge conversations a few at a time, first those that words or meaning point to."""
        seen: set[Span] = set()

        def judged(spans: Iterator[Span]) -> Iterator[Judged]:
            for span in spans:
                if span not in seen:
                    seen.add(span)
                    yield from filter(None, [self._judge.judged(span)])

        leads = judged(self._by_words()), judged(iter(self._judge.nearest))
        while batch := [one for lead in leads for one in islice(lead, _AT_ONCE)]:
            yield sorted(batch, key=lambda one: (-one.evidence, -one.span.ended, one.span.id))

    def _by_words(self) -> Iterator[Span]:
        """Yield every conversation that may match: by a cheap guess, and then the newest first."""
        judge, words = self._judge, self._judge.words
        guides = [*words.each, words.quoted._replace(weight=1)]
        common = [word for word in words.each if word.rows is None]
        if len(common) > 1:  # together they may be rare
            together = words.look_up(" AND ".join(word.expression for word in common))
            guides.append(together._replace(weight=sum(word.weight for word in common)))
        in_turn: dict[int, float] = defaultdict(float)
        guess: dict[Span, float] = defaultdict(float)
        for word in guides:
            for row in word.rows or ():
                in_turn[row] += word.weight
            for span in {*map(judge.spans.of, word.rows or ())}:
                guess[span] += word.weight
        best_last = sorted(in_turn, key=in_turn.__getitem__)
        for span, weight in {judge.spans.of(row): in_turn[row] for row in best_last}.items():
            guess[span] += weight
        for span, nearness in judge.dated.items():
            if nearness > NEAR_THE_DATE:
                guess[span] += 2 * judge.date_weight * nearness
        yield from sorted(guess, key=lambda span: (-guess[span], -span.ended, span.id))
        if common:
            yield from judge.spans.newest_first


def _taken(waiting: list[tuple[float, int, int, Scored]]) -> Scored:
    negated, _, _, turn = heappop(waiting)
    return turn._replace(score=-negated)
