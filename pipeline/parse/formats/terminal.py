"""What a terminal showed of a program's output, after its colours, backspaces and redrawing."""

import re
from collections import Counter
from collections.abc import Iterator
from unicodedata import category

import pyte

_WIDTHS = range(20, 501)  # in columns; the widest serves where the width cannot be told
_MOST_ROWS_UP = 200
# What an editor or a pager drew is gone once it has ended.
_FULL_SCREEN = re.compile(r"\x1b\[\?1049h(?:[^\x1b]++|\x1b(?!\[\?1049))*+\x1b\[\?1049l")
_CLEAR = re.compile(r"\x1b\[(?:H|[23]J)")  # which must not take the earlier lines with it
# Every sequence but those that edit lines: colours, titles, modes and jumps about the screen.
_NOT_EDITING = re.compile(
    r"""\x1b(?!\[(?:\d{0,4}[ABCDGPX@]|0?J|[012]?K))
    (?: \[[0-?]*+[ -/]*+[@-~] | [\]PX^_k][^\a\x1b\n]*+(?:\a|\x1b\\)? | [ -/]*+[0-~] )?
    | [\x00-\x07\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f-\x9f]""",
    re.VERBOSE,
)
_EDITING = re.compile(r"\x1b(?!\[K)|[\r\b]")
_UP = re.compile(r"\x1b\[(\d*)A")
_TMUX_UP = "\x1bM"
# A shell clears the rest of its line, jumps over the gap, and writes its right-hand prompt.
_RIGHT_PROMPT = re.compile(r"(\x1b\[K\x1b\[\d+C)([^\x1b\r\b\n]++)")
_READING_A_COMMAND = "\x1b[?2004h"  # bracketed paste, which a shell turns on at its prompt


class _Roll(pyte.Screen):
    """A screen that never scrolls, and that remembers where it wrapped a line."""

    def __init__(self, columns: int) -> None:
        super().__init__(columns, 1)
        self.stream = pyte.Stream(self)
        self.number = 0  # of the line of output that is being drawn
        self._wrapped: set[int] = set()
        self._numbers = [0]  # for each row, the line that began it

    def draw(self, data: str) -> None:
        """Draw text. pyte would stop at a character of no width, as in many an emoji."""
        for piece in [data] if data.isascii() else data:
            if category(piece[:1] or " ") not in ("Mn", "Mc", "Me", "Cf"):
                super().draw(piece)
            elif self.cursor.x:
                row, x = self.buffer[self.cursor.y], self.cursor.x - 1
                row[x] = row[x]._replace(data=row[x].data + piece)

    def index(self) -> None:
        self.cursor.y += 1
        if self.cursor.y == self.lines:
            self.lines += 1
            self._numbers.append(self.number)

    def linefeed(self) -> None:
        """Wrap. No line feed comes in the stream, so only `draw` calls this."""
        self._wrapped.add(self.cursor.y)
        self.index()

    def cursor_down(self, count: int | None = None) -> None:
        self.cursor.y = min(self.cursor.y + (count or 1), self.lines - 1)

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        row, at = self.buffer[self.cursor.y], self.cursor.x
        erased = range(0 if how else at, at + 1 if how == 1 else self.columns)
        for x in [x for x in row if x in erased]:
            del row[x]
        self._wrapped.discard(self.cursor.y)

    def delete_characters(self, count: int | None = None) -> None:
        self._shift(-(count or 1))

    def insert_characters(self, count: int | None = None) -> None:
        self._shift(count or 1)

    def _shift(self, by: int) -> None:
        """Move the rest of the row. pyte would fill all of it, which is slow on a wide screen."""
        row, at = self.buffer[self.cursor.y], self.cursor.x
        moved = {x + by: row.pop(x) for x in [*row] if x >= at}
        row.update({x: cell for x, cell in moved.items() if at <= x < self.columns})

    def erase_in_display(self, how: int = 0, *args: object, **kwargs: object) -> None:
        self.erase_in_line()
        for y in range(self.cursor.y + 1, min(self.lines, self.cursor.y + _MOST_ROWS_UP)):
            self.buffer.pop(y, None)
            self._wrapped.discard(y)

    def tear_off(self) -> Iterator[tuple[int, str]]:
        """Yield each line, unwrapped, with its number, and start again from a blank screen."""
        pieces: list[str] = []
        for y in range(self.lines):
            row = self.buffer[y]
            cells = (row[x] for x in range(max(row, default=-1) + 1))
            pieces.append("".join(" " if cell.italics else cell.data for cell in cells))
            # zsh wraps with spaces, to start its prompt afresh after an unfinished line.
            if y not in self._wrapped or not pieces[-1][-8:].strip():
                yield self._numbers[y + 1 - len(pieces)], "".join(pieces).rstrip()
                pieces = []
        self.buffer.clear()
        self._wrapped.clear()
        self.lines, self._numbers = 1, [0]
        self.cursor_position()

    def write(self, number: int, line: str, is_first: bool) -> None:
        self.number = number
        if not is_first:
            self.index()
            self.carriage_return()
        if not self.buffer[self.cursor.y]:
            self._numbers[self.cursor.y] = number
        # All styles have been removed, which leaves italics free to mark what is not to be read.
        self.stream.feed(_RIGHT_PROMPT.sub("\\1\x1b[3m\\2\x1b[23m", line))


def as_shown(output: str, columns: int | None = None) -> str:
    """Return the text that was left on the screen, with the lines that it wrapped made whole.

    Each line keeps its number, unless the one above took two rows without a line feed.
    """
    output = _FULL_SCREEN.sub(lambda drawn: "\n" * drawn[0].count("\n"), output)
    width = columns if columns and columns in _WIDTHS else _width(output)
    shown: list[str] = []
    for number, line in _drawn(_lines(output), _Roll(width)):
        if line:
            shown += [""] * (number - len(shown)) + [line]
    return "\n".join(shown) + "\n"


def _lines(output: str) -> list[str]:
    edits = _NOT_EDITING.sub("", _CLEAR.sub("\r\x1b[K", output).replace(_TMUX_UP, "\x1b[A"))
    return [line.strip("\r") for line in edits.split("\n")]


def _drawn(lines: list[str], roll: _Roll) -> Iterator[tuple[int, str]]:
    """Yield the lines shown. Most are never edited, and are spared the slow screen."""
    reach = [0] * (len(lines) + 1)  # how far above each line the cursor may yet go
    for number in reversed(range(len(lines))):
        rows_up = sum(int(count or 1) for count in _UP.findall(lines[number]))
        reach[number] = min(max(reach[number + 1] - 1, 0) + rows_up, _MOST_ROWS_UP)
    is_blank = True
    for number, line in enumerate(lines):
        if is_blank and not reach[number + 1] and not _EDITING.search(line):
            yield number, line.replace("\x1b[K", "")
            continue
        roll.write(number, line, is_blank)
        is_blank = not reach[number + 1] and roll.cursor.y == roll.lines - 1
        if is_blank or number + 1 == len(lines):
            yield from roll.tear_off()


def _width(output: str) -> int:
    """Return the width that the shell took the terminal to have, which tmux does not log.

    At the last column, bash writes one more space and returns. zsh fills a row before its prompt.
    """
    roll = _Roll(_WIDTHS[-1])
    widths: Counter[int] = Counter()
    for line in (line for line in output.split("\n") if _READING_A_COMMAND in line):
        row, returned, _ = _lines(line)[0].partition(" \r")
        if returned:
            roll.write(0, row, is_first=True)
            widths[roll.cursor.x + row.endswith("  ")] += 1
            list(roll.tear_off())
    return next((width for width, _ in widths.most_common() if width in _WIDTHS), _WIDTHS[-1])
