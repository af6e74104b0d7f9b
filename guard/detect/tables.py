"""Secrets in a Markdown table, under or beside a cell that names them."""

from collections.abc import Iterator

from fieldvault.guard.detect.findings import Span
from fieldvault.guard.detect.haystack import Haystack, Reading
from fieldvault.guard.detect.patterns import compiled
from fieldvault.guard.detect.values import is_password

_CELL_ENDS = (r" ?\|", r"[ *][ *][ *]{0,200}+\|")
_PADDING = " \t\r`*"


class ColumnReader:
    """Reads the cells below a heading that is one of `names`, or the cell to its right."""

    lines = 1

    def __init__(self, names: list[str]) -> None:
        self._label = rf"\|[ *]*(?:{'|'.join(names)})[ *]*\|"
        self.triggers = [name + end for name in names for end in _CELL_ENDS]

    def read(self, haystack: Haystack, trigger: int, _: int) -> Reading:
        start, end = haystack.line_at(trigger)
        return [*self._cells(haystack, start, end)], end

    def _cells(self, haystack: Haystack, start: int, end: int) -> Iterator[Span]:
        if not (label := compiled(self._label).search(haystack.lowered, start, end)):
            return
        column = haystack.data.count(b"|", start, label.end()) - 1
        below = haystack.text[end + 1 : haystack.line_end(end + 1)]
        if "--" not in below or below.strip("|+-: \t\r"):
            yield from _cell(haystack.text, start, end, column + 1)
            return
        while haystack.data.find(b"|", (start := end + 1), (end := haystack.line_end(start))) >= 0:
            if compiled(self._label).search(haystack.lowered, start, end):
                return  # that row is read in its own turn
            yield from _cell(haystack.text, start, end, column)


def _cell(text: str, start: int, end: int, column: int) -> Iterator[Span]:
    cells = text[start:end].split("|", column + 1)
    if len(cells) > column and " " not in (value := cells[column].strip(_PADDING)):
        start += sum(map(len, cells[:column])) + column + cells[column].find(value)
        if is_password(value):
            yield start, start + len(value)
