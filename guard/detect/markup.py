"""Finding the secrets that tags, entities and colour codes hide, as in `<b>mysql</b> -pPW`."""

import html
import re
from bisect import bisect_right
from collections.abc import Iterator

from fieldvault.core.markdown.plain import ENTITY, TAGS
from fieldvault.core.terminal import ESCAPE_SEQUENCE
from fieldvault.guard.detect.detector import Detector
from fieldvault.guard.detect.findings import Finding, Span

_NEAR_LINES = 2  # on either side of markup, where a label or the rest of a command may stand

# Each choice begins with a literal, which the engine can skip to.
_MARKUP = re.compile(
    rf"""</?(?:{TAGS})(?![\w-])[^<>\n]{{0,500}}+> | {ENTITY} | {ESCAPE_SEQUENCE}
    | \\[!-/:-@\[\]_`{{-~] | \*\** | =(?<![\w=]=)=(?=\w) | =(?<=\w=)=(?![\w=])
    | \[(?=[^\[\]\n]{{1,200}}+\]\() | \]\([^()\s]{{0,500}}+\)""",
    re.VERBOSE,
)
_LINE_BREAKING_TAG = re.compile(r"</?(?:br|p|pre|div|details|summary|center|h\d)\b")


def under_markup(
    detector: Detector, text: str, stretches: list[Span] | None = None
) -> Iterator[Finding]:
    """Yield the secrets that show once the markup is gone, in `stretches` or else near any."""
    stretches = stretches or [*_near_markup(text)]
    views = [without_markup(text[start:end]) for start, end in stretches]
    for index, findings in detector.find_each(views).items():
        yield from map(Bare(text, *stretches[index]).in_source, findings)


def without_markup(text: str) -> str:
    return _MARKUP.sub(_shown, text)


class Bare:
    """A stretch of text without its markup, and the way back from it."""

    def __init__(self, source: str, start: int, end: int) -> None:
        self.text = without_markup(source[start:end])
        # Text and markup by turns: where each part starts in the source, and where here.
        self._sources, self._starts = [start], [0]
        for markup in _MARKUP.finditer(source[start:end]):
            here = self._starts[-1] + start + markup.start() - self._sources[-1]
            self._sources += start + markup.start(), start + markup.end()
            self._starts += here, here + len(_shown(markup))

    def in_source(self, found: Finding) -> Finding:
        return found._replace(start=self._span(found.start)[0], end=self._span(found.end - 1)[1])

    def _span(self, offset: int) -> tuple[int, int]:
        part = bisect_right(self._starts, offset) - 1
        if part % 2:
            return self._sources[part], self._sources[part + 1]
        start = self._sources[part] + offset - self._starts[part]
        return start, start + 1


def _shown(markup: re.Match[str]) -> str:
    if markup[0][0] == "&":
        return html.unescape(markup[0])
    return (
        markup[0][1] if markup[0][0] == "\\" else "\n" * bool(_LINE_BREAKING_TAG.match(markup[0]))
    )


def _near_markup(text: str) -> Iterator[Span]:
    """Yield the runs of lines that have markup, with their neighbours."""
    start = end = position = 0
    while markup := _MARKUP.search(text, position):
        above = markup.start()
        below = position = text.find("\n", above) + 1 or len(text)
        for _ in range(_NEAR_LINES + 1):
            above = max(text.rfind("\n", max(end - 1, 0), above), 0)
        for _ in range(_NEAR_LINES):
            below = text.find("\n", below) + 1 or len(text)
        if above > end:
            yield start, end
            start = above + 1
        end = below
    yield start, end
