"""One walk over CommonMark's events. Everything found is located in the text's UTF-8 bytes."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from io import BytesIO
from itertools import accumulate, takewhile
from typing import Any, NamedTuple

import pyromark

from fieldvault.core.markdown.dialects import CommonMark, LooseBlock, label_of
from fieldvault.core.markdown.plain import plain_text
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
        if code_label:
            self.code_blocks.append(CodeBlock(0, len(data), code_label, 1, data.decode()))
        else:
            self._walk(CommonMark(data[body_start:]))
        self._section_starts = [section.start for section in self.sections]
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

    def _walk(self, body: CommonMark) -> None:
        events: Iterator[Any] = _MARKDOWN.events_with_range(body.text)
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
                pieces = takewhile(lambda inner: "Text" in inner[0], events)
                text = "".join(inner["Text"] for inner, _ in pieces)
                if value == "Indented":
                    self._code_block(
                        None, start, end, body.code(where["start"], where["end"], text)
                    )
                else:
                    self._code_block(value["Fenced"], start, end, text)
            elif kind == "Heading":
                self._heading(int(value["level"][1]), start, end)
            elif kind in ("HtmlBlock", "InlineHtml"):
                self.html.append((start, end))
            elif kind in ("Link", "Image") and value["link_type"] != "Email":
                self.destinations.append((start, end, value["dest_url"]))
        edges = [edge for block in self.code_blocks for edge in block[:2]]
        for block in body.blocks:
            if bisect_right(edges, self.body_start + block.start) % 2 == 0:  # else only quoted
                self._loose_block(block)
        self.code_blocks.sort()
        self.block_starts = sorted(
            {*self.block_starts, *(block.start for block in self.code_blocks)}
        )

    def _code_block(self, info: str | None, start: int, end: int, text: str) -> None:
        """Add a block that CommonMark saw. An indented one has no `info`."""
        line = self.line_at(start) + (info is not None)
        self.code_blocks.append(CodeBlock(start, end, label_of(info or ""), line, text))

    def _loose_block(self, block: LooseBlock) -> None:
        start, end = self.body_start + block.start, self.body_start + block.end
        code = block.text.removeprefix("\n")
        line = self.line_at(start) + (code != block.text)
        self.code_blocks.append(CodeBlock(start, end, block.label, line, code))

    def _heading(self, level: int, start: int, end: int) -> None:
        if end - start > MAX_HEADING_BYTES:
            return
        written, *underline = self.data[start:end].decode().strip().split("\n")
        if not underline:
            written = _HEADING_MARKS.sub("", written)
        name = plain_text(written)
        # A paragraph with a rule under it is no heading, and nor is HackMD's line of tags.
        if len(underline) > 1 or not name or (level == 6 and name.lower().startswith("tags:")):
            return
        line, previous = self.line_at(start), self.sections[-1]
        self._levels = [*(outer for outer in self._levels if outer < level), level]
        headings = [*previous.headings[: len(self._levels) - 1], name]
        self.sections[-1] = previous._replace(end=self.line_start(line))
        after = self.line_start(line + len(underline) + 1)
        self.sections.append(Section(level, headings, line, after, len(self.data)))
