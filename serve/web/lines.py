"""Two texts compared line by line, with the words that differ marked."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Any

from fieldvault.core.terminal import printable
from fieldvault.serve.web.nodes import Node, element

# difflib is quadratic at worst. Beyond these, a stretch is shown as replaced whole.
MAX_MATCHED_LINES = 5_000
MAX_MATCHED_WORDS = 300
MAX_ROWS = 20_000
_CONTEXT = 3
_ALIKE = 0.5
_WORD = re.compile(r"\w+|\W")

Row = tuple[int | None, int | None, list[Node]]  # its number before and after; a gap has neither


def compared(before: str, after: str) -> dict[str, Any]:
    """Return the `rows` that changed with some around them, and how many were added and removed."""
    old, new = _lines(before), _lines(after)
    rows = list(_rows(old, new))
    return {
        "rows": rows[:MAX_ROWS],
        "omitted": len(rows[MAX_ROWS:]),
        "added": sum(bool(now and not was) for was, now, _ in rows),
        "removed": sum(bool(was and not now) for was, now, _ in rows),
    }


def _lines(text: str) -> list[str]:
    return printable(text).removesuffix("\n").split("\n") if text else []


def _rows(old: list[str], new: list[str]) -> Iterator[Row]:
    def unchanged(start: int, end: int, shift: int) -> Iterator[Row]:
        return ((at + 1, at + shift + 1, [old[at]]) for at in range(start, end))

    done = shift = lead = 0  # lines of `old` passed, how far `new` is ahead, and context to follow
    for start, end, first, last in _stretches(old, new):
        kept = min(done + lead, start)
        resumed = max(kept, start - _CONTEXT)
        yield from unchanged(done, kept, shift)
        if resumed > kept:
            yield None, None, []
        yield from unchanged(resumed, start, shift)
        gone: list[list[Node]] = [[line] for line in old[start:end]]
        come: list[list[Node]] = [[line] for line in new[first:last]]
        for at in range(min(len(gone), len(come), MAX_MATCHED_WORDS)):
            gone[at], come[at] = _marked(old[start + at], new[first + at])
        yield from ((number, None, line) for number, line in enumerate(gone, start + 1))
        yield from ((None, number, line) for number, line in enumerate(come, first + 1))
        done, shift, lead = end, last - end, _CONTEXT
    yield from unchanged(done, min(done + lead, len(old)), shift)


def _stretches(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """Yield where each change starts and ends, in `old` and then in `new`."""
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(old) * len(new) > MAX_MATCHED_LINES**2:
        yield head, head + len(old), head, head + len(new)
        return
    for verb, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
        if verb != "equal":
            yield head + start, head + end, head + first, head + last


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def _marked(was: str, now: str) -> tuple[list[Node], list[Node]]:
    old, new = _WORD.findall(was), _WORD.findall(now)
    matcher = SequenceMatcher(None, old, new)
    if max(len(old), len(new)) > MAX_MATCHED_WORDS or matcher.ratio() < _ALIKE:
        return [was], [now]
    sides: tuple[list[Node], list[Node]] = [], []
    for verb, start, end, first, last in matcher.get_opcodes():
        for side, words in zip(sides, (old[start:end], new[first:last]), strict=True):
            if text := "".join(words):
                side.append(text if verb == "equal" else element("mark", None, text))
    return sides
