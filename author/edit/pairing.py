"""Which mask of an old text each mask of an edited one is. Masks look alike, so context decides."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from fieldvault.guard.detect import MASK_PATTERN

_CONTEXT_CHARACTERS = 200
_PARAGRAPH = re.compile(r"(?:^[^\S\n]*+\S.*\n?)+", re.MULTILINE)
_LINE = re.compile(r"\S.*")


class _Sighting(NamedTuple):
    start: int
    mask: str
    before: str  # on its line
    after: str
    paragraph: str
    heading: str
    landmarks: tuple[str, str]  # the nearest lines above and below that each text has just once


# From the most telling to the least. Only the first is trusted to pair lookalikes by their order.
_LIKENESSES: tuple[Callable[[_Sighting], Hashable], ...] = (
    lambda seen: (seen.landmarks, seen.before, seen.after),
    lambda seen: (seen.paragraph, seen.before, seen.after),
    lambda seen: (seen.heading, seen.before, seen.after),
    lambda seen: (seen.before, seen.after),
    lambda seen: (seen.heading, seen.before),
    lambda seen: seen.before,
    lambda seen: seen.after,
    lambda _: None,
)


def pair_masks(old: str, values: list[str], new: str) -> dict[int, int]:
    """From the offset of a mask in `new` to its number in `old`, whose masks hide `values`.

    A doubtful mask is left out. An old one is used once: a secret may move, but is never copied.
    """
    if not values:
        return {}
    landmarks = _lines_met_once(old) & _lines_met_once(new)
    unused = dict(enumerate(_sightings(old, landmarks)))
    sightings = list(_sightings(new, landmarks))
    pairs: dict[int, int] = {}
    for likeness in _LIKENESSES:
        numbers, offsets = defaultdict(list), defaultdict(list)
        for number, seen in unused.items():
            numbers[seen.mask, likeness(seen)].append(number)
        for seen in sightings:
            if seen.start not in pairs:
                offsets[seen.mask, likeness(seen)].append(seen.start)
        for key, now in offsets.items():
            was = numbers[key]
            one_value = len({values[number] for number in was}) == 1 and len(now) <= len(was)
            if one_value or (likeness is _LIKENESSES[0] and len(now) == len(was)):
                for offset, number in zip(now, was, strict=False):
                    pairs[offset] = number
                    del unused[number]
    return pairs


def _lines_met_once(text: str) -> set[str]:
    counts = Counter(line.rstrip() for line in _LINE.findall(text))
    return {line for line, count in counts.items() if count == 1}


def _sightings(text: str, landmarks: set[str]) -> Iterator[_Sighting]:
    lines = [line for line in _LINE.finditer(text) if line[0].rstrip() in landmarks]
    starts = [line.start() for line in lines]
    names = ["", *(line[0].rstrip() for line in lines), ""]
    heading = ""
    for block in _PARAGRAPH.finditer(text):
        paragraph = block[0].strip()
        for line in _LINE.finditer(text, *block.span()):
            above = bisect_right(starts, line.start())
            for mask in MASK_PATTERN.finditer(text, *line.span()):
                start, end = mask.span()
                before = text[max(line.start(), start - _CONTEXT_CHARACTERS) : start]
                after = text[end : min(line.end(), end + _CONTEXT_CHARACTERS)].rstrip()
                around = names[above], names[above + 1]
                yield _Sighting(start, mask[0], before, after, paragraph, heading, around)
            heading = line[0] if line[0].startswith("#") else heading
