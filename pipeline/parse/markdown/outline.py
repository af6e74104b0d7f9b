"""One walk over CommonMark's events. Everything found is located in the text's UTF-8 bytes."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from io import BytesIO
from itertools import accumulate
from typing import Any, NamedTuple

import pyromark

from fieldvault.pipeline.parse.markdown.loose_blocks import LABEL, LooseBlock, LooseBlocks
from fieldvault.schemas.records import Section

MAX_HEADING_BYTES = 500  # a longer one is pasted text that happens to start with `#`

Span = tuple[int, int]
_Range = dict[str, int]  # of an event, counted from the start of the body

_MARKDOWN = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES)
_INLINE = {"Emphasis", "Strong", "Link", "Image"}
_PARAGRAPH = re.compile(rb"\S.*+(?:\n[ \t]*+\S.*+)*+")
_HEADING_MARKS = re.compile(r"^#+|\s#+$")
_MAY_BE_DECORATED = re.compile(r"[\[<\\*_{]")
_DECORATION = re.compile(
    r"""(?P<code>`[^`]+`)
    | !\[\[[^\[\]]*\]\] | !\[[^\[\]]*\](?:\([^()]*\))?
    | \[(?P<label>[^\[\]]*)\]\([^()]*\)
    | \{%[^{}]*%\}
    | </?(?:a|b|i|u|p|br|em|img|div|span|font|mark|strong|center|details|summary)\b[^<>]*>
    | \\(?P<escaped>[!-/:-@\[\]_`{-~])
    | \*{2,3}(?P<strong>[^*]+)\*{2,3}
    | ^(?P<mark>[*_])(?P<emphasised>[^*_]+)(?P=mark)$""",
    re.VERBOSE,
)


class CodeBlock(NamedTuple):
    start: int
    end: int
    label: str  # the first word after the fence, in lower case
    line: int  # of the first line of `text`
    text: str  # without the fences, and without the indentation or `>` of what holds it
    lead: list[Span]  # the paragraphs just before it, nearest last


class CodeSpan(NamedTuple):
    start: int
    end: int
    text: str
    lead: list[Span]  # the paragraphs before its own, then its own as far as the span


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
            self.code_blocks.append(CodeBlock(0, len(data), code_label, 1, data.decode(), []))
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
        base = self.body_start
        events: Iterator[Any] = _MARKDOWN.events_with_range(body.decode())
        lead: list[Span] = []
        # Tight list items have no paragraph events, so a paragraph is a run of inline events.
        first = last = None
        for event, where in events:
            if "Text" in event or type(event) is str:
                first, last = first or where, where
                continue
            [kind] = event
            name = tag = event[kind]
            if type(tag) is dict:
                [name] = tag
            if kind not in ("Start", "End") or name in _INLINE:
                if kind != "Html":
                    first, last = first or where, where
                    if kind != "End":
                        self._inline(kind, tag, first, where, lead)
                continue
            if first and last:
                lead = [*lead[-2:], (base + first["start"], base + last["end"])]
                first = None
            if kind == "End":
                if name == "Table" or (name == "Heading" and self._heading(tag[name], where)):
                    lead = []
            elif name == "CodeBlock":
                self._code_block(tag[name], where, events, lead)
                lead = []
            elif name != "TableCell":
                self.block_starts.append(base + where["start"])
                if name == "HtmlBlock":
                    self.html.append(self._span(where))

    def _span(self, where: _Range) -> Span:
        return self.body_start + where["start"], self.body_start + where["end"]

    def _inline(self, kind: str, tag: Any, first: _Range, where: _Range, lead: list[Span]) -> None:
        start, end = self._span(where)
        if kind == "Code":
            own = (self.body_start + first["start"], start)
            self.code_spans.append(CodeSpan(start, end, tag, [*lead, own]))
        elif kind == "InlineHtml":
            self.html.append((start, end))
        elif type(tag) is dict:
            [link] = tag.values()
            if link["link_type"] != "Email":
                self.destinations.append((start, end, link["dest_url"]))

    def _code_block(
        self, kind: Any, where: _Range, events: Iterator[Any], lead: list[Span]
    ) -> None:
        start, end = self._span(where)
        pieces = []
        while "Text" in (event := next(events)[0]):
            pieces.append(event["Text"])
        fenced = kind != "Indented"
        label = LABEL.search(kind["Fenced"].lower()) if fenced else None
        line = self.line_at(start) + fenced
        self.block_starts.append(start)
        self.code_blocks.append(
            CodeBlock(start, end, label[0] if label else "", line, "".join(pieces), lead)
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
            section = self.sections[self.section_at(start)]
            since = max(done, section.start, blocks[index].end if index >= 0 else 0)
            line, code = self.line_at(start), text.removeprefix("\n")
            paragraphs = _PARAGRAPH.finditer(self.data, since, self.line_start(line))
            lead = [paragraph.span() for paragraph in paragraphs][-3:]
            added.append(CodeBlock(start, end, label, line + (code != text), code, lead))
            done = end
        self.code_blocks = sorted(blocks + added)
        self.block_starts = sorted(self.block_starts + [block.start for block in added])

    def _heading(self, rank: str, where: _Range) -> bool:
        start, end = self._span(where)
        if end - start > MAX_HEADING_BYTES:
            return False
        written, *underline = self.data[start:end].decode().strip().split("\n")
        if not underline:
            written = _HEADING_MARKS.sub("", written)
        name = plain_text(written)
        if len(underline) > 1 or not name:  # a paragraph with a rule under it is no heading
            return False
        level, line, previous = int(rank[1]), self.line_at(start), self.sections[-1]
        self._levels = [*(outer for outer in self._levels if outer < level), level]
        headings = [*previous.headings[: len(self._levels) - 1], name]
        self.sections[-1] = previous._replace(end=self.line_start(line))
        after = self.line_start(line + len(underline) + 1)
        self.sections.append(Section(level, headings, line, after, len(self.data)))
        return True


def _ruled_out(body: bytes, loose: list[LooseBlock]) -> bytes:
    """Turn each block into a rule of its length, so that nothing in it is read as Markdown."""
    ruled = bytearray(body)
    for block in loose:
        ruled[block.start : block.end] = b"_" * (block.end - block.start)
    return bytes(ruled)


def plain_text(markdown: str) -> str:
    """Return one line without images, link targets and bold. Code and `__names__` stay."""
    text = " ".join(markdown.split())
    if not _MAY_BE_DECORATED.search(text):
        return text
    return " ".join(_DECORATION.sub(lambda m: m[m.lastgroup] if m.lastgroup else "", text).split())
