"""Where a secret is, the mask that takes its place, and the text that a mask can affect."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

DEFAULT_MASK = "{REDACTED}"
FLAG_MASK = "{FLAG_REDACTED}"
MASKS = (
    DEFAULT_MASK,
    "{API_KEY}",
    "{TOKEN}",
    "{SECRET}",
    "{AWS_SECRET}",
    "{PRIVATE_KEY_REDACTED}",
    FLAG_MASK,
)
MASK_PATTERN = re.compile("|".join(map(re.escape, MASKS)))
_LONGEST_MASK = max(map(len, MASKS))
# The margin stays, or a key inside a list or a quotation would end its code fence.
_LINE_BREAK = re.compile(r"(?:\r\n?|\n)[ \t>]*")

Span = tuple[int, int]
NEAR_LINES = 5


class Finding(NamedTuple):
    """A secret: `text[start:end]` is the value alone, without its name or its quotes."""

    start: int
    end: int
    rule: str
    mask: str

    @property
    def is_flag(self) -> bool:
        """Whether it is a lab's flag, which is a spoiler but opens nothing."""
        return self.mask == FLAG_MASK


def touches_mask(text: str, start: int, end: int) -> bool:
    nearby = MASK_PATTERN.finditer(text, max(0, start - _LONGEST_MASK), end + _LONGEST_MASK)
    return any(mask.start() < end and start < mask.end() for mask in nearby)


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Join findings that overlap. The leftmost names the result; on a tie, the first given."""
    result: list[Finding] = []
    for finding in sorted(findings, key=lambda each: (each.start, -each.end)):
        if not result or result[-1].end <= finding.start:
            result.append(finding)
        elif result[-1].end < finding.end:
            result[-1] = result[-1]._replace(end=finding.end)
    return result


def widened(text: str, findings: Iterable[Finding]) -> list[Finding]:
    """Widen each finding, from the margin of its first line to the end of its last."""
    result: list[Finding] = []
    for finding in findings:
        if not result or result[-1].end < finding.end:
            before = text[text.rfind("\n", 0, finding.start) + 1 : finding.start]
            line_end = _LINE_BREAK.search(text, finding.end)
            start = finding.start - len(before.lstrip(" \t>"))
            end = line_end.start() if line_end else len(text)
            result.append(finding._replace(start=start, end=end))
    return merged(result)


def masked(text: str, findings: Iterable[Finding]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, _, mask in findings:
        pieces += text[position:start], mask, *_LINE_BREAK.findall(text, start, end)
        position = end
    pieces.append(text[position:])
    return "".join(pieces)


def masked_context(text: str, findings: Sequence[Finding]) -> str:
    """Whole paragraphs, from NEAR_LINES above each finding to as many below it, once masked.

    That is all that a rule can see of a mask, if it crosses a blank line within so many lines only.
    """
    return "\n\n".join(
        masked(
            text[start:end],
            (Finding(found.start - start, found.end - start, *found[2:]) for found in inside),
        )
        for start, end, inside in _stretches(text, findings)
    )


def _stretches(text: str, findings: Sequence[Finding]) -> Iterator[tuple[int, int, list[Finding]]]:
    """Group findings by the paragraphs near them. No text is searched twice, to stay linear."""
    start = end = 0
    inside: list[Finding] = []
    below: list[int] = []  # the next line breaks
    for found in findings:
        above = _paragraph_above(text, found.start, end) if found.start > end else end
        if above > end:
            if inside:
                yield start, end, inside
            start, inside = above, []
        inside.append(found)
        below = [position for position in below if position >= found.end]
        while len(below) <= NEAR_LINES:
            below.append(_next(text, "\n", below[-1] + 1 if below else found.end))
        if below[-1] > end:
            end = _next(text, "\n\n", below[-1])
    yield start, end, inside


def _paragraph_above(text: str, position: int, floor: int) -> int:
    for _ in range(NEAR_LINES + 1):
        position = max(floor, text.rfind("\n", floor, position))
    return max(floor, text.rfind("\n\n", floor, position + 1))


def _next(text: str, wanted: str, position: int) -> int:
    found = text.find(wanted, position)
    return len(text) if found < 0 else found
