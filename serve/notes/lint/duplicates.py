"""Notes that describe themselves in nearly the same words, found without comparing every pair.

Two sets that are alike enough must share one of their rarest few words (prefix filtering), so a
note is compared only with the notes filed under those.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from math import ceil

from fieldvault.schemas.notes import STUB_TAG
from fieldvault.serve.notes.lint.finding import Finding
from fieldvault.serve.notes.note import Note
from fieldvault.serve.search.keyword.query import is_stop_word

_ALIKE = 0.55  # Jaccard similarity
# Notes made from one template are all alike, and their pairs would number millions.
COMPARED_PER_WORD = 24
REPORTED_PER_NOTE = 5
_WORD = re.compile(r"[^\W_]{4,}")
_SAYS_NOTHING = {"note", "notes", "vault", "file", "files"}


def duplicate_candidates(notes: Sequence[Note]) -> Iterator[tuple[Note, Finding]]:
    """Yield a finding for each pair of notes that are alike, on the one that comes first."""
    notes = [note for note in notes if STUB_TAG not in note.tags]  # their words are placeholders
    words = _by_rarity([_words(note) for note in notes])
    sizes = [len(own) for own in words]
    filed: dict[int, deque[int]] = defaultdict(lambda: deque(maxlen=COMPARED_PER_WORD))
    matches: list[list[tuple[float, int]]] = [[] for _ in notes]
    for index in reversed(range(len(notes))):
        own = set(words[index])
        rarest = words[index][: len(own) - ceil(_ALIKE * len(own) - 1e-9) + 1]
        for other in set().union(*(filed[word] for word in rarest)):
            shared = len(own.intersection(words[other]))
            if (score := shared / (sizes[index] + sizes[other] - shared)) >= _ALIKE:
                matches[index].append((-score, other))
        matches[index] = sorted(matches[index])[:REPORTED_PER_NOTE]
        for word in rarest:
            filed[word].append(index)

    for note, found in zip(notes, matches, strict=True):
        for negated, other in found:
            related = notes[other].id
            message = f"Its title, summary and tags are {-negated:.0%} like those of `{related}`."
            extra = {"related": related, "score": round(-negated, 3)}
            yield note, Finding("info", "duplicate-candidate", message, extra=extra)


def _by_rarity(words: list[set[str]]) -> list[list[int]]:
    """Return each note's words as their places among all words, the rarest first."""
    frequency = Counter(word for own in words for word in own)
    ranked = sorted(frequency, key=lambda word: (frequency[word], word))
    place = {word: index for index, word in enumerate(ranked)}
    return [sorted(place[word] for word in own) for own in words]


def _words(note: Note) -> set[str]:
    # A title that is only the id would make every note of one folder alike.
    title = note.title.rpartition("/")[2] if note.title == note.id else note.title
    parts = (title, note.field("description"), note.field("summary"), *note.tags)
    found = set(_WORD.findall(" ".join(filter(None, parts)).lower())) - _SAYS_NOTHING
    return {word for word in found if not is_stop_word(word)}
