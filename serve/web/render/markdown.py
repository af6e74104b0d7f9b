"""One walk over CommonMark's events, in which every block learns its line."""

import re
from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import BytesIO
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import pyromark

from fieldvault.core.markdown.containers import Marker
from fieldvault.core.markdown.dialects import CommonMark, LooseBlock, label_of
from fieldvault.serve.web.nodes import Element, Node, element, is_tag, text_in
from fieldvault.serve.web.render.callouts import callout, edge_of, end_of_indented
from fieldvault.serve.web.render.code import Command, Painter, copy_button
from fieldvault.serve.web.render.comments import Comments, hidden
from fieldvault.serve.web.render.html import as_text, read_html
from fieldvault.serve.web.render.inline import STRONG, Inline
from fieldvault.serve.web.render.links import Links, anchor, external_link, unlinked
from fieldvault.serve.web.render.mathml import mathml
from fieldvault.serve.web.render.pairs import Edge, Item, paired

MAX_DEPTH = 40  # anything nested deeper keeps its text and loses its structure
_WRAPPED_WIDTHS = range(55, 121)

_OPTIONS = pyromark.Options
_MARKDOWN = pyromark.Markdown(
    options=_OPTIONS.ENABLE_TABLES
    | _OPTIONS.ENABLE_FOOTNOTES
    | _OPTIONS.ENABLE_MATH
    | _OPTIONS.ENABLE_STRIKETHROUGH
    | _OPTIONS.ENABLE_TASKLISTS
    | _OPTIONS.ENABLE_WIKILINKS
)
_INLINE = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del"}
_BLOCKS = ("p", "div", "ul", "ol", "details", "blockquote", "hr", "h2", "h3", "h4", "h5", "h6")
_BLOCK_ID = re.compile(r"(?:^|\s)(\^(?![A-Z]\b)[A-Za-z\d-]++)\s*\Z")  # `^C` was a key
_HEADING_ID = re.compile(r" \{ ?#([\w-]++)[^{}]*\}\s*\Z")
_IN_A_WORD = re.compile(rb"[\w{($]")


class Rendered(NamedTuple):
    nodes: list[Node]
    outline: list[dict[str, Any]]  # level, text and anchor of each heading


class _Open(NamedTuple):
    name: str
    detail: Any
    start: int
    end: int
    children: list[Item]


def render(
    body: bytes,
    links: Links,
    painter: Painter,
    line: int = 1,
    commands: Iterable[Command] = (),
    scripts: Mapping[int, str] | None = None,
) -> Rendered:
    """Render Markdown that starts on `line` of its file.

    `commands` are in order of line, and `scripts` gives languages by line.
    """
    return _Renderer(body, links, painter, line, commands, scripts or {}).run()


class _Renderer:
    def __init__(
        self,
        body: bytes,
        links: Links,
        painter: Painter,
        line: int,
        commands: Iterable[Command],
        scripts: Mapping[int, str],
    ) -> None:
        self._body, self._common = body, CommonMark(body)
        self._lines_above = line - 1
        self._line_starts = [0, *accumulate(map(len, BytesIO(body)))]
        self._links, self._painter, self._scripts = links, painter, scripts
        self._commands = deque(commands)
        taken_out: list[Marker | LooseBlock] = [*self._common.markers, *self._common.blocks]
        self._taken_out = sorted(taken_out, key=lambda each: each.start)
        self._containers = {marker.start for marker in self._common.markers}
        self._events: list[Any] = list(_MARKDOWN.events_with_range(self._common.text))
        self._comments = Comments(body, self._events)
        self._inline = Inline(links, self._common.text)
        self._open = [_Open("", None, 0, 0, [])]
        self._outline: list[dict[str, Any]] = []
        self._anchors: Counter[str] = Counter()

    def run(self) -> Rendered:
        too_deep = 0
        for event, where in self._events:
            kind, value = _named(event)
            start, end = where["start"], where["end"]
            if kind == "Start" and len(self._open) > MAX_DEPTH:
                too_deep += 1
            elif kind == "Start":
                self._open.append(_Open(*_named(value), start, end, []))
            elif kind == "End" and too_deep:
                too_deep -= 1
            else:
                is_end = kind == "End"
                items = self._closed(self._open.pop()) if is_end else self._leaf(kind, value, where)
                parent = self._open[-1]
                if self._comments.holds(start, end) and not self._hides_itself(parent):
                    items = [hidden(*paired(items))]
                parent.children.extend(items)
        nodes = [*paired(self._open[0].children), *self._inline.footnotes.listed()]
        return Rendered(nodes, self._outline)

    def _hides_itself(self, parent: _Open) -> bool:
        """Whether it is all a comment, or is a table, whose rows and cells keep their places."""
        is_comment = bool(parent.name) and self._comments.holds(parent.start, parent.end)
        return is_comment or parent.name in ("Table", "TableHead", "TableRow")

    def _line(self, offset: int) -> int:
        return self._lines_above + bisect_right(self._line_starts, offset)

    def _commands_before(self, end: int) -> list[Command]:
        last_line, taken = self._line(end - 1), []
        while self._commands and (self._commands[0].line or 0) <= last_line:
            taken.append(self._commands.popleft())
        return taken

    def _buttons_before(self, end: int) -> list[Node]:
        """Return the copy buttons of commands outside code blocks, for the end of their line."""
        return [copy_button(command.text) for command in self._commands_before(end)]

    def _leaf(self, kind: str, value: Any, where: dict[str, int]) -> Sequence[Item]:
        start, end = where["start"], where["end"]
        if self._open[-1].name in ("CodeBlock", "HtmlBlock"):
            return [value]
        match kind:
            case "Text":
                if "___" in value:  # perhaps respelt as a rule, where no rule can stand
                    value = self._body[start:end].decode()
                return self._comments.text(value, start, end)
            case "Code":
                is_command = self._commands and self._commands[0].text in value
                buttons = self._buttons_before(start + 1) if is_command else []
                return [element("code", None, value), *buttons]
            case "SoftBreak":
                return [*self._buttons_before(start + 1), "\n"]
            case "HardBreak":
                return [*self._buttons_before(start + 1), element("span", {"class": "lines"}, "\n")]
            case "Rule":
                return [self._rule(start)]
            case "TaskListMarker":
                state = {"checked": value, "aria-label": "Done" if value else "To do"}
                return [element("input", {"type": "checkbox", "disabled": True, **state})]
            case "FootnoteReference":
                return [self._inline.footnotes.reference(value)]
            case "InlineMath" | "DisplayMath":
                return [self._formula(value, kind == "DisplayMath", start, end)]
        items = read_html(value, self._links, is_block=False)
        return [as_text(value)] if items is None else items

    def _formula(self, latex: str, is_block: bool, start: int, end: int) -> Node:
        """Return MathML, or the text as written if a dollar touches a word, as in `$HOME/$USER`."""
        beside = self._body[max(start - 1, 0) : start] + self._body[end : end + 1]
        is_formula = not _IN_A_WORD.search(beside) and (is_block or "\n" not in latex)
        formula = mathml(latex, is_block) if is_formula else None
        return formula or self._body[start:end].decode()

    def _rule(self, offset: int) -> Item:
        """Return a rule, or the container's edge or the code for which it stands."""
        index = bisect_right(self._taken_out, offset, key=lambda each: each.start) - 1
        found = self._taken_out[index] if index >= 0 else None
        if not found or found.end <= offset:
            return element("hr")
        if isinstance(found, Marker):
            return edge_of(found, self._body[found.start : found.end].decode().strip())
        text = found.text.removeprefix("\n")
        return self._code(text, found.label, found.start, found.end, text != found.text)

    def _closed(self, block: _Open) -> Sequence[Item]:
        name, detail, start, end, items = block
        if name in ("CodeBlock", "HtmlBlock"):
            return self._verbatim(block)
        if name in ("Link", "Image"):
            return [self._link(block)]
        if name == "Strong" and self._inline.pairs_strong and self._body.startswith(b"**", start):
            return [STRONG, *items, STRONG]
        if name == "List":
            return list(_lists(items, detail))
        if name == "Item" and start in self._containers and items and isinstance(items[0], Edge):
            return [items[0], *self._as_blocks(block), *end_of_indented(items[0])]
        children = paired(self._inline.read(items))
        if name in _INLINE:
            return [element(_INLINE[name], None, *children)]
        at: dict[str, Any] = {"data-line": self._line(start)}
        match name:
            case "Paragraph" | "Item":
                return self._paragraph(block, at, children)
            case "Heading":
                return [self._heading(int(detail["level"][1]), at, children)]
            case "BlockQuote":
                return [callout(children) or element("blockquote", None, *children)]
            case "Table":
                return [_table(detail, children)]
            case "TableCell":
                return [element("td", None, *children)]
            case "FootnoteDefinition":
                self._inline.footnotes.define(detail, at["data-line"], children)
                return []
        if buttons := self._buttons_before(end):
            children[-1] = [*children[-1], *buttons]
        return [element("tr", at, *children)]

    def _paragraph(self, block: _Open, at: dict[str, Any], children: list[Node]) -> list[Node]:
        has_blocks = any(is_tag(child, *_BLOCKS) for child in children)
        if not has_blocks and _breaks_on_purpose(self._body[block.start : block.end]):
            at["class"] = "lines"
        last = max((n for n, c in enumerate(children) if not is_tag(c, "ul", "ol")), default=None)
        text = None if last is None else children[last]
        if last is not None and isinstance(text, str) and (named := _BLOCK_ID.search(text)):
            children[last], at["data-anchor"] = text[: named.start()], anchor(named[1])
            above = self._open[-1].children[-1:]
            if children == [""] and above and is_tag(above[0], *_BLOCKS):
                above[0][1].setdefault("data-anchor", at["data-anchor"])
                return []
        tag = "p" if block.name == "Paragraph" else "li"
        return [element(tag, at, *children, *self._buttons_before(block.end))]

    def _as_blocks(self, container: _Open) -> Iterator[Item]:
        """Yield what is indented under a container's line. A tight list gives it no paragraphs."""

        def is_block(item: Item) -> bool:
            is_edge = isinstance(item, Edge) and item.name.startswith(("container", "indented"))
            return is_edge or is_tag(item, *_BLOCKS)

        at = {"data-line": self._line(container.start) + 1}
        for are_blocks, group in groupby(container.children[1:], is_block):
            run = list(group)
            yield from run if are_blocks else [element("p", at, *paired(self._inline.read(run)))]

    def _verbatim(self, block: _Open) -> Sequence[Item]:
        _, detail, start, end, items = block
        text = "".join(map(str, items))
        if isinstance(detail, dict):
            label = label_of(detail["Fenced"])
            formula = mathml(text, is_block=True) if label == "math" else None
            at = {"data-line": self._line(start)}
            return [
                element("p", at, formula) if formula else self._code(text, label, start, end, True)
            ]
        text = self._common.code(start, end, text)
        is_html = block.name == "HtmlBlock"
        if is_html and (laid_out := read_html(text, self._links, is_block=True)) is not None:
            place = element("span", {"data-line": self._line(start)})
            return [place, *self._inline.read(laid_out), *self._buttons_before(end)]
        node = self._code(text, "", start, end, False)
        node[1]["class"] += " markup" * is_html
        return [node]

    def _code(self, text: str, label: str, start: int, end: int, has_fence: bool) -> Element:
        line = self._line(start) + has_fence
        language = self._scripts.get(line) or label
        return self._painter.block(text, language, line, self._commands_before(end))

    def _link(self, block: _Open) -> Element:
        kind, destination = _named(block.detail["link_type"])[0], block.detail["dest_url"]
        label, is_wiki = paired(block.children), kind == "WikiLink"
        if block.name == "Image":
            return self._links.image(destination, is_wiki, text_in(label))
        if kind == "Email":
            return external_link(f"mailto:{destination}", *label)
        if is_wiki and label == [destination]:
            label = [" › ".join(filter(None, destination.split("#")))]
        return self._links.link(destination, is_wiki, *map(unlinked, label))

    def _heading(self, level: int, at: dict[str, Any], children: list[Node]) -> Element:
        last = children[-1] if children else None
        named = _HEADING_ID.search(last) if isinstance(last, str) else None
        if named:
            children[-1] = named.string[: named.start()]
        text = text_in(children).strip()
        name = anchor(named[1] if named else text)
        repeats = self._anchors[name]
        self._anchors[name] += 1
        name += f"-{repeats}" if repeats else ""
        if text:
            self._outline.append({"level": level, "text": text, "anchor": name})
        # The page's own title is its only heading of the first level.
        attributes = at | {"data-anchor": name, "class": f"h{level}"}
        return element(f"h{max(level, 2)}", attributes, *children)


def _named(value: Any) -> tuple[str, Any]:
    """pyromark gives a variant as its name, or as a dictionary from its name to its data."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def _breaks_on_purpose(paragraph: bytes) -> bool:
    """Whether a paragraph keeps its line breaks, as pasted output does and wrapped prose not."""
    return any(len(line) not in _WRAPPED_WIDTHS for line in paragraph.strip().split(b"\n")[:-1])


def _lists(items: list[Item], first: int | None) -> Iterator[Item]:
    """Yield a list. An item that only stood for a container's indentation is in none."""
    tag = "ul" if first is None else "ol"
    for are_items, group in groupby(items, lambda item: is_tag(item, "li")):
        run = list(group)
        yield from [element(tag, {"start": first}, *paired(run))] if are_items else run


def _table(alignments: Iterable[str], rows: list[Any]) -> Element:
    for row in rows:
        for cell, alignment in zip(row[2:], alignments, strict=False):
            cell[0] = "th" if row is rows[0] else "td"
            if alignment in ("Center", "Right"):
                cell[1]["class"] = alignment.lower()
    table = element("table", None, element("thead", None, rows[0]), ["tbody", {}, *rows[1:]])
    return element("div", {"class": "scrolls", "tabindex": 0}, table)
