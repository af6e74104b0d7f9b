"""The sentences of a passage that are nearest the question."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from fieldvault.serve.search.keyword.highlight import CUT, Excerpt, Highlighter
from fieldvault.serve.search.sentences import Sentence, spelt_out, windows

SNIPPET_CHARACTERS = 600
# A sentence shares in its neighbours' words, and more in those before it: people state the
# problem, paste what they saw, and then say what they did about it.
_FROM_PREVIOUS, _FROM_NEXT = 0.7, 0.1
_PASTED_WEIGHT = 0.5  # of a word in code or output
_REASON = r"(?i)\b(?:because|since|due to|reason|so that|otherwise|that is why)\b"
_REASON_WEIGHT = 1.5


def snippet(
    passage: Sequence[Sentence],
    highlighter: Highlighter,
    rarity: Mapping[str, float],
    cosines: Sequence[float] = (),
    asks_why: bool = False,
) -> Excerpt:
    """Choose sentences until there is no room, and return them in their order.

    `rarity` weighs the query's words, and `cosines` are those of the passage's windows.
    """
    own = _keyword_scores(passage, highlighter, rarity)
    scores = [*own]
    telling = (p for p, sentence in enumerate(passage) if sentence.role == "prose" or own[p])
    for before, after in pairwise(telling):
        scores[after] += _FROM_PREVIOUS * own[before] * (passage[after].role == "prose")
        scores[before] += _FROM_NEXT * own[after] * (passage[before].role == "prose")
    # Output is shown only where it matches, or where there is nothing else.
    wanted = [p for p, sentence in enumerate(passage) if sentence.role != "output" or own[p]]
    for window, cosine in zip(windows(passage), cosines, strict=False):
        for place in window:
            scores[place] += cosine - min(cosines)
    for place in wanted if asks_why else ():
        scores[place] *= _REASON_WEIGHT if re.search(_REASON, passage[place].text) else 1
    places = wanted or range(len(passage))
    if not places:
        return Excerpt("", 0)
    best = max(places, key=lambda place: (own[place] > 0, scores[place]))
    chosen, room = [], SNIPPET_CHARACTERS
    for place in sorted(places, key=lambda p: (p != best, -scores[p], abs(p - best - 0.25))):
        gap = 1 if place - 1 in chosen or place + 1 in chosen else len(CUT)
        if (size := len(passage[place].text) + gap) <= room:
            chosen.append(place)
            room -= size
    return Excerpt(_joined(passage, sorted(chosen)), passage[best].line)


def _keyword_scores(
    passage: Sequence[Sentence], highlighter: Highlighter, rarity: Mapping[str, float]
) -> list[float]:
    """Return each sentence's share of the query. A word that most of them hold tells little."""
    held = highlighter.words_in([sentence.text for sentence in passage])
    holders = Counter(word for words in held for word in words)
    whole = sum(rarity.values()) or 1
    return [
        sum(rarity.get(word, whole) / holders[word] ** 0.5 for word in sorted(words))
        * (1 if sentence.role == "prose" else _PASTED_WEIGHT)
        / whole
        for sentence, words in zip(passage, held, strict=True)
    ]


def _joined(passage: Sequence[Sentence], places: list[int]) -> str:
    text = passage[places[0]].text.strip()
    for previous, place in pairwise(places):
        before, sentence = passage[previous], passage[place]
        same_line = sentence.line == before.line + before.text.count("\n")
        text += CUT if place > previous + 1 else " " if same_line else "\n"
        text += sentence.text
    return text


def hidden_match(text: str, highlighter: Highlighter) -> Excerpt | None:
    """Return the line where the query matches what is not shown: a link's target, or a property."""
    if not highlighter.spans(text):
        return None
    number = text.count("\n", 0, highlighter.best_offset(text))
    return Excerpt(highlighter.excerpt(spelt_out(text.split("\n")[number])).text, number)
