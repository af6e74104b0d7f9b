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
    """Each pair once, on the note that comes first."""
    notes = [note for note in notes if STUB_TAG not in note.tags]  # their words are placeholders
    words = [_words(note) for note in notes]
    sizes = [len(own) for own in words]
    frequency = Counter(word for own in words for word in own)
    filed: dict[str, deque[int]] = defaultdict(lambda: deque(maxlen=COMPARED_PER_WORD))
    matches: list[list[tuple[float, int]]] = [[] for _ in notes]
    for index in reversed(range(len(notes))):
        own = words[index]
        by_rarity = sorted(own, key=lambda word: (frequency[word], word))
        rarest = by_rarity[: len(own) - ceil(_ALIKE * len(own) - 1e-9) + 1]
        for other in set().union(*(filed[word] for word in rarest)):
            shared = len(own & words[other])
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


def _words(note: Note) -> frozenset[str]:
    # A title that is only the id would make every note of one folder alike.
    title = note.title.rpartition("/")[2] if note.title == note.id else note.title
    parts = (title, note.field("description"), note.field("summary"), *note.tags)
    found = set(_WORD.findall(" ".join(filter(None, parts)).lower())) - _SAYS_NOTHING
    return frozenset(word for word in found if not is_stop_word(word))
