"""The sentences of a passage that are nearest the question."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from fieldvault.serve.search.keyword.highlight import CUT, Excerpt, Highlighter
from fieldvault.serve.search.sentences import Sentence, spelt_out, windows

SNIPPET_CHARACTERS = 600
# A sentence shares in its neighbours' words, and more in those before it: people state the
# problem and then what they did about it.
_FROM_PREVIOUS, _FROM_NEXT = 0.5, 0.2
_OUTPUT_WEIGHT = 0.5


def snippet(
    passage: Sequence[Sentence],
    highlighter: Highlighter,
    rarity: Mapping[str, float],
    cosines: Sequence[float] = (),
) -> Excerpt:
    """Choose sentences until there is no room, and return them in their order.

    `rarity` weighs the query's words, and `cosines` are those of the passage's windows.
    """
    own = _keyword_scores(passage, highlighter, rarity)
    scores = [
        score + _FROM_PREVIOUS * previous + _FROM_NEXT * following
        for previous, score, following in zip([0, *own], own, [*own[1:], 0], strict=False)
    ]
    # Output is shown only where it matches, or where there is nothing else.
    wanted = [p for p, sentence in enumerate(passage) if sentence.role != "output" or own[p]]
    for window, cosine in zip(windows(passage), cosines, strict=False):
        for place in window:
            scores[place] += cosine - min(cosines)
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
        * (_OUTPUT_WEIGHT if sentence.role == "output" else 1)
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
