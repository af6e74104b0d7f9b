"""A note as its readers see it, with secrets masked, and the way back to the real text.

An assistant edits what it read. So each mask in what it sends is matched with the mask that it
came from, and gets that value back. Where that cannot be done for certain, the write is refused.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from fieldvault.core.edits import Edit
from fieldvault.core.errors import BadInput
from fieldvault.guard.detect import MASK_PATTERN, Detector, Finding
from fieldvault.guard.detect.findings import masked
from fieldvault.pipeline.parse.redaction import Redactor

_CONTEXT_CHARACTERS = 200
_PARAGRAPH = re.compile(r"(?:^[^\S\n]*+\S.*\n?)+", re.MULTILINE)
_LINE = re.compile(r"\S.*")


class Hidden(NamedTuple):
    """A mask in the shown text. One that the note's author typed hides only itself."""

    start: int
    end: int  # after the empty lines that stand for the rest of a value of several lines
    mask: str
    value: str

    @property
    def is_secret(self) -> bool:
        return self.value != self.mask

    def shifted(self, by: int) -> "Hidden":
        return self._replace(start=self.start + by, end=self.end + by)


_Piece = tuple[str, Hidden | None]  # a part of an edited text, and the mask that it came from


class MaskedText:
    def __init__(self, real: str, detector: Detector | Redactor | None) -> None:
        self.real = real
        self._detector = detector
        self.shown, self._hidden = _redacted(real, detector)
        self._starts = [hidden.start for hidden in self._hidden]
        growth = (len(hidden.value) - (hidden.end - hidden.start) for hidden in self._hidden)
        self._shifts = [0, *accumulate(growth)]

    def apply(
        self, edits: Iterable[Edit], *, drop_secrets: bool = False
    ) -> tuple[list[Edit], "MaskedText"]:
        """Turn edits of the shown text into edits of the real one. Return them and the result."""
        real_edits = []
        pieces: list[_Piece] = []
        done = 0
        for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
            start, end = self._outside_masks(start), self._outside_masks(end)
            restored = list(self._restored(start, end, text))
            pieces += *self._untouched(done, start), *restored
            real_edits.append(
                Edit(self._real_offset(start), self._real_offset(end), _join(restored))
            )
            done = end
        pieces += self._untouched(done, len(self.shown))
        result = MaskedText(_join(pieces), self._detector)
        result._insist_on_hiding(pieces)
        if not drop_secrets:
            self._insist_on_keeping(pieces, result)
        return real_edits, result

    @property
    def typed_masks(self) -> int:
        return sum(not hidden.is_secret for hidden in self._hidden)

    def _between(self, start: int, end: int) -> list[Hidden]:
        return self._hidden[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def _outside_masks(self, offset: int) -> int:
        """Move an offset past the empty lines after a mask, which are the rest of its value."""
        index = bisect_left(self._starts, offset)
        if not index or offset > (end := self._hidden[index - 1].end):
            return offset
        starts_a_line = self.shown[offset - 1] == "\n"
        return end + (starts_a_line and self.shown.startswith("\n", end))

    def _real_offset(self, offset: int) -> int:
        return offset + self._shifts[bisect_left(self._starts, offset)]

    def _untouched(self, start: int, end: int) -> Iterator[_Piece]:
        for hidden in self._between(start, end):
            yield self.shown[start : hidden.start], None
            yield hidden.value, hidden
            start = hidden.end
        yield self.shown[start:end], None

    def _restored(self, start: int, end: int, text: str) -> Iterator[_Piece]:
        replaced = self._between(start, end)
        pairs = _pair_masks(self.shown[start:end], [hidden.value for hidden in replaced], text)
        origins = {offset: replaced[index] for offset, index in pairs.items()}
        in_use = {hidden.mask for hidden in self._hidden if hidden.is_secret}
        drops_a_secret = any(hidden.is_secret for hidden in {*replaced} - {*origins.values()})
        done = 0
        for seen in MASK_PATTERN.finditer(text):
            if origin := origins.get(seen.start()):
                yield text[done : seen.start()], None
                yield origin.value, origin
                done = seen.start() + self._extent(origin, text, seen.start())
            elif seen[0] in in_use or drops_a_secret:
                line = self.shown.count("\n", 0, start) + text.count("\n", 0, seen.start()) + 1
                raise BadInput(
                    f"Nothing was written: the {seen[0]} that would be on line {line} is a "
                    "redaction mask, and it is not clear which hidden value it stands for.",
                    hint="Send each masked line back once, unchanged and under the same heading, "
                    "or edit the file itself. For a placeholder, write something like <password>.",
                )
        yield text[done:], None

    def _extent(self, origin: Hidden, text: str, start: int) -> int:
        """The length of a returned mask, with its empty lines if they came back too."""
        form = self.shown[origin.start : origin.end]
        rest = text[start + len(form) : start + len(form) + 1]
        ended_its_line = self.shown[origin.end : origin.end + 1] in ("", "\n")
        whole = text.startswith(form, start) and (rest in ("", "\n") or not ended_its_line)
        return len(form if whole else origin.mask)

    def _insist_on_hiding(self, pieces: list[_Piece]) -> None:
        """Refuse a text that shows a restored secret: rewording must not be a way to read it."""
        starts = [self._real_offset(start) for start in self._starts]
        end = 0
        for piece, origin in pieces:
            start, end = end, end + len(piece)
            is_secret = origin and origin.is_secret
            index = bisect_right(starts, start) - 1
            if is_secret and (index < 0 or starts[index] + len(self._hidden[index].value) < end):
                line = self.real.count("\n", 0, start) + 1
                raise BadInput(
                    f"Nothing was written: the masked value that would be on line {line} "
                    "could no longer be told from ordinary text, so it would be indexed in clear.",
                    hint="Keep the words that lead up to the mask, or edit the file itself.",
                )

    def _insist_on_keeping(self, pieces: list[_Piece], result: "MaskedText") -> None:
        """Refuse an edit that loses a secret, whatever it writes in the place of the mask."""
        kept = {origin for _, origin in pieces if origin}
        retyped = Counter(new.value for new in result._hidden) - Counter(old.value for old in kept)
        for hidden in self._hidden:
            if hidden.is_secret and hidden not in kept:
                retyped[hidden.value] -= 1
                if retyped[hidden.value] < 0:
                    line = self.shown.count("\n", 0, hidden.start) + 1
                    raise BadInput(
                        f"Nothing was written: the secret that {hidden.mask} hides on line {line} "
                        "would be lost.",
                        hint=f"Send {hidden.mask} back exactly as you read it. To delete or "
                        "replace the secret, set `dropSecrets` (--drop-secrets).",
                    )


def _join(pieces: list[_Piece]) -> str:
    return "".join(piece for piece, _ in pieces)


def _redacted(text: str, detector: Detector | Redactor | None) -> tuple[str, list[Hidden]]:
    """Return the redacted text, with the value behind each mask."""
    hidden = [Hidden(*mask.span(), mask[0], mask[0]) for mask in MASK_PATTERN.finditer(text)]
    for findings, after in detector.passes(text) if detector else ():
        text, hidden = after, list(_after_pass(text, deque(hidden), findings))
    return text, hidden


def _after_pass(text: str, earlier: deque[Hidden], findings: list[Finding]) -> Iterator[Hidden]:
    """The masks after one pass. A finding that takes in earlier ones hides their values too."""
    shift = 0
    for found in findings:
        while earlier and earlier[0].start < found.start:
            yield earlier.popleft().shifted(shift)
        value, done = "", found.start
        while earlier and earlier[0].start < found.end:
            inner = earlier.popleft()
            value, done = value + text[done : inner.start] + inner.value, inner.end
        taken = text[found.start : found.end]
        growth = len(masked(taken, [found._replace(start=0, end=len(taken))])) - len(taken)
        end = max(done, found.end) + growth
        yield Hidden(found.start, end, found.mask, value + text[done : found.end]).shifted(shift)
        shift += growth
    yield from (hidden.shifted(shift) for hidden in earlier)


class _Occurrence(NamedTuple):
    start: int
    mask: str
    before: str  # on its line
    after: str
    paragraph: str
    heading: str
    # A digest of the lines from the anchor above, a line that each text has just once, down to
    # the next anchor or blank line. Whatever labels the mask is among them.
    neighbours: int


# From the most telling to the least. Only the first is trusted to pair lookalikes by their order.
_CONTEXTS: tuple[Callable[[_Occurrence], Hashable], ...] = (
    lambda seen: (seen.heading, seen.neighbours, seen.before, seen.after),
    lambda seen: (seen.paragraph, seen.before, seen.after),
    lambda seen: (seen.heading, seen.before, seen.after),
    lambda seen: (seen.before, seen.after),
    lambda seen: (seen.heading, seen.before),
    lambda seen: seen.before,
    lambda seen: seen.after,
    lambda _: None,
)


def _pair_masks(old: str, values: list[str], new: str) -> dict[int, int]:
    """Map the offset of each mask in `new` to its number in `old`, whose masks hide `values`.

    A doubtful mask is left out. An old one is used once: a secret may move, but is never copied.
    """
    if not values:
        return {}
    anchors = _lines_met_once(old) & _lines_met_once(new)
    unused = dict(enumerate(_occurrences(old, anchors)))
    occurrences = list(_occurrences(new, anchors))
    pairs: dict[int, int] = {}
    for context in _CONTEXTS:
        numbers, offsets = defaultdict(list), defaultdict(list)
        for number, seen in unused.items():
            numbers[seen.mask, context(seen)].append(number)
        for seen in occurrences:
            if seen.start not in pairs:
                offsets[seen.mask, context(seen)].append(seen.start)
        for key, now in offsets.items():
            was = numbers[key]
            one_value = len({values[number] for number in was}) == 1 and len(now) <= len(was)
            if one_value or (context is _CONTEXTS[0] and len(now) == len(was)):
                for offset, number in zip(now, was, strict=False):
                    pairs[offset] = number
                    del unused[number]
    return pairs


def _lines_met_once(text: str) -> set[str]:
    counts = Counter(line.rstrip() for line in _LINE.findall(text))
    return {line for line, count in counts.items() if count == 1}


def _occurrences(text: str, anchors: set[str]) -> Iterator[_Occurrence]:
    def chained(digest: int, line: str) -> int:
        return hash((0 if line in anchors else digest, line))

    heading, above = "", 0
    for block in _PARAGRAPH.finditer(text):
        paragraph = block[0].strip()
        lines = list(_LINE.finditer(text, *block.span()))
        below = [*accumulate((line[0].rstrip() for line in reversed(lines)), chained, initial=0)]
        for line in lines:
            above = chained(above, line[0].rstrip())
            neighbours = hash((above, below.pop()))
            for mask in MASK_PATTERN.finditer(text, *line.span()):
                start, end = mask.span()
                before = text[max(line.start(), start - _CONTEXT_CHARACTERS) : start]
                after = text[end : min(line.end(), end + _CONTEXT_CHARACTERS)].rstrip()
                yield _Occurrence(start, mask[0], before, after, paragraph, heading, neighbours)
            heading = line[0] if line[0].startswith("#") else heading
