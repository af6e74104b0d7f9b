"""A question's words, and the turns that hold them.

The cost of a word is bounded. The turns that hold a rare one are all read, and lead to the
conversations worth judging. A common one is only counted, and looked up inside those.
"""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from math import log
from typing import NamedTuple

from fieldvault.schemas.kinds import CONVERSATION
from fieldvault.serve.search.keyword.query import parse_query
from fieldvault.serve.search.keyword.terms import Term, count_rows, phrase, terms_for
from fieldvault.serve.search.rows import size_of
from fieldvault.serve.snapshot import Snapshot

MOST_ROWS = 2_000  # read for all of a question's rare words together
_INDEX = CONVERSATION.fts
# A question asks "what did she buy?" of "I bought", and no stemmer joins the two.
_IRREGULAR = """
    beat beaten, become became, begin began begun, bite bitten, blow blew blown,
    break broke broken, bring brought, build built, burn burnt, buy bought, catch caught,
    child children, choose chose chosen, come came, deal dealt, die died dying, dig dug,
    draw drew drawn, dream dreamt, drink drank drunk, drive drove driven, eat ate eaten,
    fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown,
    forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go went gone,
    grow grew grown, hang hung, hear heard, hide hid hidden, hold held, keep kept,
    know knew known, lead led, learn learnt, leave left, lend lent, lose lost, make made,
    mean meant, meet met, pay paid, person people, ride rode ridden, run ran, say said,
    see saw seen, sell sold, send sent, shoot shot, sing sang sung, sit sat, sleep slept,
    speak spoke spoken, spend spent, stand stood, steal stole stolen, stick stuck, swim swam swum,
    take took taken, teach taught, tell told, think thought, throw threw thrown,
    understand understood, wake woke woken, wear wore worn, win won, write wrote written
"""
_FORMS = {form: forms for forms in map(str.split, _IRREGULAR.split(",")) for form in forms}


class Word(NamedTuple):
    expression: str  # for FTS5
    rows: list[int] | None  # those that hold it, in order; None if they are too many to read
    holders: int = 0  # how many rows hold it
    weight: float = 0.0  # its share of the question


def rarity(holders: float, size: int) -> float:
    """Return BM25's weight for what `holders` of `size` things have."""
    return log(1 + (size - holders + 0.5) / (holders + 0.5))


class Words:
    def __init__(self, snapshot: Snapshot, question: str, dates: Sequence[str] = ()) -> None:
        """`dates` are parts of the question that count as words only if a turn spells them so."""
        self._snapshot = snapshot
        undated = question
        for date in dates:
            undated = undated.replace(date, " ")
        parsed = parse_query(undated)
        terms = terms_for(snapshot, _INDEX, parsed.words)
        is_sentence = bool(parsed.stop_words)  # in a look-up, `make` is a program
        expressions = [_with_forms(term) if is_sentence else term.expression for term in terms]
        parts = [phrase(part) for term in terms for part in term.parts]
        counts = {one: count_rows(snapshot, _INDEX, one) for one in [*expressions, *parts]}
        for date in map(phrase, dates):
            if count := count_rows(snapshot, _INDEX, date):
                counts[date] = count
        size = size_of(snapshot, CONVERSATION)
        whole = sum(rarity(count, size) for count in counts.values())
        found, budget = {}, MOST_ROWS
        for expression, count in sorted(counts.items(), key=lambda pair: pair[1]):
            budget -= count
            rows = self._rows(expression) if budget >= 0 else None
            found[expression] = Word(expression, rows, count, rarity(count, size) / whole)
        self.each = [*found.values()]
        self.by_term = {term.word: found[one] for term, one in zip(terms, expressions, strict=True)}
        self.pairs = [
            self.look_up(phrase(f"{first} {second}"))
            for first, second in pairwise(self.by_term)
            if self.by_term[first].rows or self.by_term[second].rows
        ]
        is_phrase = len(question.split()) > 1 and all(counts.values()) and bool(terms)
        self.quoted = self.look_up(phrase(question)) if is_phrase else Word("", [])

    def look_up(self, expression: str) -> Word:
        rows = self._rows(expression, limit=MOST_ROWS + 1)
        return Word(expression, rows if len(rows) <= MOST_ROWS else None)

    def rows_between(self, word: Word, first: int, last: int) -> list[int]:
        if word.rows is None:
            return self._rows(word.expression, first, last)
        return word.rows[bisect_left(word.rows, first) : bisect_right(word.rows, last)]

    def _rows(
        self, expression: str, first: int = 0, last: int = 2**62, limit: int = -1
    ) -> list[int]:
        rows = self._snapshot.db.execute(
            f"SELECT json_group_array(rowid) FROM (SELECT rowid FROM {_INDEX}(?)"
            " WHERE rowid BETWEEN ? AND ? ORDER BY rowid LIMIT ?)",
            (expression, first, last, limit),
        )
        return list(json.loads(rows.get))


def _with_forms(term: Term) -> str:
    word = term.word.lower()
    forms = _FORMS.get(word) or _FORMS.get(word.removesuffix("s"), [])
    return term._replace(spellings=(*term.spellings, *forms)).expression
