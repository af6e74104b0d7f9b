"""One walk over CommonMark's events. Everything found is located in the text's UTF-8 bytes."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from io import BytesIO
from itertools import accumulate
from typing import Any, NamedTuple

import pyromark

from fieldvault.core.markdown.plain import plain_text
from fieldvault.pipeline.parse.markdown.loose_blocks import LABEL, LooseBlock, LooseBlocks
from fieldvault.schemas.records import Section

MAX_HEADING_BYTES = 500  # a longer one is pasted text that happens to start with `#`

Span = tuple[int, int]

_MARKDOWN = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES)
_BLOCKS = {
    *("Paragraph", "Heading", "CodeBlock", "HtmlBlock", "BlockQuote", "List", "Item"),
    *("Table", "TableHead", "TableRow"),
}
_HEADING_MARKS = re.compile(r"^#+|\s#+$")


class CodeBlock(NamedTuple):
    start: int
    end: int
    label: str  # the first word after the fence, in lower case
    line: int  # of the first line of `text`
    text: str  # without the fences, and without the indentation or `>` of what holds it


class CodeSpan(NamedTuple):
    start: int
    end: int
    text: str


class Outline:
    """The structure of a note's body, which starts at byte `body_start`.

    With a `code_label`, the whole of it is one block of code.
    """

    def __init__(self, data: bytes, body_start: int = 0, code_label: str = "") -> None:
        self.data = data
        self.body_start = body_start
        self.line_starts = [0, *accumulate(map(len, BytesIO(data)))]
        self._line_count = max(len(self.line_starts) - 1, 1)
        self.sections = [Section(0, [], self.line_at(body_start), body_start, len(data))]
        self.block_starts: list[int] = []
        self.code_blocks: list[CodeBlock] = []
        self.code_spans: list[CodeSpan] = []
        self.html: list[Span] = []
        self.destinations: list[tuple[int, int, str]] = []  # of ordinary links and images
        self._levels: list[int] = []
        # A Mac types U+00A0 after `#` if Option is still down. Two spaces keep every offset.
        body = b"" if code_label else data[body_start:].replace(b"#\xc2\xa0", b"#  ")
        if code_label:
            self.code_blocks.append(CodeBlock(0, len(data), code_label, 1, data.decode()))
        loose = list(LooseBlocks(body))
        self._walk(_ruled_out(body, loose) if loose else body)
        self._section_starts = [section.start for section in self.sections]
        if loose:
            self._add_loose(loose)
        code = sorted((found.start, found.end) for found in self.code_blocks + self.code_spans)
        self._code_edges = [edge for span in code for edge in span]

    def line_at(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset, 0, self._line_count)

    def line_start(self, line: int) -> int:
        return self.line_starts[line - 1] if line <= self._line_count else len(self.data)

    def section_at(self, offset: int) -> int:
        return bisect_right(self._section_starts, offset) - 1

    def in_code(self, offset: int) -> bool:
        return bisect_right(self._code_edges, offset) % 2 == 1

    def prose(self) -> Iterator[Span]:
        """Yield the stretches of the body between its code blocks."""
        start = self.body_start
        for block in self.code_blocks:
            yield start, block.start
            start = block.end
        yield start, len(self.data)

    def _walk(self, body: bytes) -> None:
        events: Iterator[Any] = _MARKDOWN.events_with_range(body.decode())
        for event, where in events:
            if "Text" in event or type(event) is str or "End" in event:
                continue
            [(kind, value)] = event.items()
            if kind == "Start":
                [(kind, value)] = value.items() if type(value) is dict else [(value, None)]
            start, end = self.body_start + where["start"], self.body_start + where["end"]
            if kind in _BLOCKS:
                self.block_starts.append(start)
            if kind == "Code":
                self.code_spans.append(CodeSpan(start, end, value))
            elif kind == "CodeBlock":
                self._code_block(value, start, end, events)
            elif kind == "Heading":
                self._heading(int(value["level"][1]), start, end)
            elif kind in ("HtmlBlock", "InlineHtml"):
                self.html.append((start, end))
            elif kind in ("Link", "Image") and value["link_type"] != "Email":
                self.destinations.append((start, end, value["dest_url"]))

    def _code_block(self, kind: Any, start: int, end: int, events: Iterator[Any]) -> None:
        pieces = []
        while "Text" in (event := next(events)[0]):
            pieces.append(event["Text"])
        fenced = kind != "Indented"
        label = LABEL.search(kind["Fenced"].lower()) if fenced else None
        line = self.line_at(start) + fenced
        self.code_blocks.append(
            CodeBlock(start, end, label[0] if label else "", line, "".join(pieces))
        )

    def _add_loose(self, loose: list[LooseBlock]) -> None:
        blocks, added, done = self.code_blocks, [], 0
        for start, end, label, text in loose:
            start, end = self.body_start + start, self.body_start + end
            index = bisect_right(blocks, start, key=lambda block: block.start) - 1
            if index >= 0 and start < blocks[index].end:
                # It is only quoted in an indented block, which gets its text back.
                if done < (outer := blocks[index]).end:
                    source = self.data[self.line_start(outer.line) : outer.end]
                    blocks[index], done = outer._replace(text=source.decode()), outer.end
                continue
            line, code = self.line_at(start), text.removeprefix("\n")
            added.append(CodeBlock(start, end, label, line + (code != text), code))
            done = end
        self.code_blocks = sorted(blocks + added)
        self.block_starts = sorted(self.block_starts + [block.start for block in added])

    def _heading(self, level: int, start: int, end: int) -> None:
        if end - start > MAX_HEADING_BYTES:
            return
        written, *underline = self.data[start:end].decode().strip().split("\n")
        if not underline:
            written = _HEADING_MARKS.sub("", written)
        name = plain_text(written)
        if len(underline) > 1 or not name:  # a paragraph with a rule under it is no heading
            return
        line, previous = self.line_at(start), self.sections[-1]
        self._levels = [*(outer for outer in self._levels if outer < level), level]
        headings = [*previous.headings[: len(self._levels) - 1], name]
        self.sections[-1] = previous._replace(end=self.line_start(line))
        after = self.line_start(line + len(underline) + 1)
        self.sections.append(Section(level, headings, line, after, len(self.data)))


def _ruled_out(body: bytes, loose: list[LooseBlock]) -> bytes:
    """Turn each block into a rule of its length, so that nothing in it is read as Markdown."""
    ruled = bytearray(body)
    for block in loose:
        ruled[block.start : block.end] = b"_" * (block.end - block.start)
    return bytes(ruled)
