"""The cells that a label names in a table: Markdown, CSV, aligned columns or SQL's INSERT."""

from collections.abc import Iterator

from fieldvault.guard.detect.findings import Span
from fieldvault.guard.detect.haystack import regex

MAX_ROW_LENGTH = 2000

_PADDING = " \t\r`*\"'"
# The first of these that a line holds is what parts its cells.
_BAR, _TAB, _COMMA, _SPACES = _SEPARATORS = tuple(
    map(regex, (r"[|│]", r"\t", r"[,;](?=\S)", r"  (?<=\S  ) *+(?=\S)"))
)
_LABEL_CELL = regex(r"[\w()/.:#'-]{1,40}+(?: [\w()/.:#&'-]{1,20}+){0,4}")
_RULER = regex(r"[ \t>]*+[|+:├╞ ]*+[-─=═]{2}[-─=═|+:┼┤╪╡ \t\r]*+")
_INSERT = regex(r"""(?i)[\w`"\] ,]{0,200}+\)\s{0,20}+values\s{0,20}+(?=\()""")
_SQL_ROW = regex(r"""[\s,]*+\(((?:'[^'\n]*+'|\([^()\n]*+\)|[^()'\n])*+)\)""")
_SQL_CELL = regex(r"""(?:'[^'\n]*+'|\([^()\n]*+\)|[^,])++""")


def cells_of(text: str, start: int, label: int, end: int) -> Iterator[tuple[Span, bool]]:
    """The cells for the label at `label`, on the line from `start` to `end`.

    Each comes with whether the table's form leaves no doubt that it is the label's.
    """
    if (opening := text.rfind("(", start, label)) >= 0 and (insert := _INSERT.match(text, label)):
        yield from _inserted(text, insert.end(), text.count(",", opening, label))
        return
    separator = next((each for each in _SEPARATORS if each.search(text, start, end)), None)
    if not separator:
        return

    def cells(start: int, end: int) -> list[Span]:
        cuts = [offset for cut in separator.finditer(text, start, end) for offset in cut.span()]
        return list(zip([start, *cuts[1::2]], [*cuts[::2], end], strict=True))

    header = cells(start, end)
    column = sum(last <= label for _, last in header)
    if not _LABEL_CELL.fullmatch(text, *_trimmed(text, *header[column])):
        return
    rows = _lines_below(text, end)
    row = next(rows, None)
    is_ruled = bool(row and _RULER.fullmatch(text, *row))
    is_boxed = separator is _BAR and column > 0
    if column + 1 < len(header) and (is_boxed or separator in (_TAB, _SPACES)):
        yield _trimmed(text, *header[column + 1]), is_boxed and not is_ruled
    above = text.rfind("\n", max(0, start - MAX_ROW_LENGTH), max(0, start - 1)) + 1
    if is_ruled:
        row = next(rows, None)
    elif start and (text[start - 1] != "\n" or len(cells(above, start - 1)) == len(header)):
        return  # no header, so that a table with the word in every row is not read once for each
    while row and len(found := cells(*row)) > column and not _RULER.fullmatch(text, *row):
        if len(found) != len(header) and not (is_ruled and len(found) > 1):
            return
        yield _trimmed(text, *found[column]), is_ruled
        row = next(rows, None)


def _lines_below(text: str, end: int) -> Iterator[Span]:
    while text.startswith("\n", end):
        start = end + 1
        end = text.find("\n", start, start + MAX_ROW_LENGTH)
        end = end if end >= 0 else min(len(text), start + MAX_ROW_LENGTH)
        yield start, end


def _inserted(text: str, position: int, column: int) -> Iterator[tuple[Span, bool]]:
    while row := _SQL_ROW.match(text, position, position + MAX_ROW_LENGTH):
        for cell in [*_SQL_CELL.finditer(text, *row.span(1))][column : column + 1]:
            yield _trimmed(text, *cell.span()), True
        position = row.end()


def _trimmed(text: str, start: int, end: int) -> Span:
    cell = text[start:end].lstrip(_PADDING)
    return end - len(cell), end - len(cell) + len(cell.rstrip(_PADDING))
