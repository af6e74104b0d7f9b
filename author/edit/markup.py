"""The parser's view of a note, in the character offsets that edits use."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from fieldvault.author.edit.splice import lines_of
from fieldvault.pipeline.parse.markdown.front_matter import aliases_of, fields_of, read_front_matter
from fieldvault.pipeline.parse.markdown.links import find_links
from fieldvault.pipeline.parse.markdown.outline import Outline
from fieldvault.schemas.records import Link

_STEP = 256  # characters between known byte offsets, so that converting one costs little


class Markup:
    def __init__(self, text: str) -> None:
        self.text = text
        self.front_matter = read_front_matter(text)

    @cached_property
    def outline(self) -> Outline:
        """The parsed body, whose offsets are in bytes."""
        return Outline(self.text.encode(), len(self.text[: self.front_matter.end].encode()))

    @cached_property
    def links(self) -> list[Link]:
        return [
            link._replace(start=self.offset(link.start), end=self.offset(link.end))
            for link in find_links(self.outline)
        ]

    @property
    def aliases(self) -> list[str]:
        return aliases_of(fields_of(self.text, self.front_matter))

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(map(len, lines_of(self.text)))]

    def offset(self, byte: int) -> int:
        step = bisect_right(self._step_starts, byte) - 1
        return step * _STEP + len(self.outline.data[self._step_starts[step] : byte].decode())

    def in_code(self, offset: int) -> bool:
        step = offset // _STEP
        within = self.text[step * _STEP : offset]
        return self.outline.in_code(self._step_starts[step] + len(within.encode()))

    @cached_property
    def _step_starts(self) -> list[int]:
        steps = (self.text[start : start + _STEP] for start in range(0, len(self.text) + 1, _STEP))
        return [0, *accumulate(len(step.encode()) for step in steps)][:-1]

    def written_span(self, start: int, end: int) -> tuple[int, int]:
        """The same stretch, without the blank lines before it and the white space after it."""
        stretch = self.text[start:end].rstrip()
        return start + len(stretch) - len(trimmed(stretch)), start + len(stretch)

    @property
    def body_span(self) -> tuple[int, int]:
        return self.written_span(self.front_matter.end, len(self.text))

    @property
    def body(self) -> str:
        return self.text[slice(*self.body_span)]


def trimmed(text: str) -> str:
    """Strip `text`, but keep its first indentation, which may make it code or part of a list."""
    margin = len(text) - len(text.lstrip())
    return text[text.rfind("\n", 0, margin) + 1 :].rstrip()
