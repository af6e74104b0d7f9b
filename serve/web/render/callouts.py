"""Boxes with a title: Obsidian's callouts, and other sites' admonitions and tabs."""

import re
from functools import partial

from fieldvault.core.markdown.containers import Marker
from fieldvault.serve.web.nodes import Element, Node, element, is_tag, text_in
from fieldvault.serve.web.render.pairs import Edge

_OBSIDIAN = re.compile(r"\[!([\w-]{1,30})(?:\|[^\]]*)?\]([+-]?) *")
_STYLE = re.compile(r"""\b(?:style|type)=["']?(\w+)""")
_GROUPS = {"tabs", "tab-set", "tabpane", "steps", "codegroup", "cardgroup", "cardgrid"}
_GROUPS |= {"accordiongroup", "panel-tabset"}
_TABS = {"tab", "tabitem", "tab-item", "step", "card"}
_FOLDED = {"details", "accordion", "dropdown", "expand", "toggle"}
_ENDS_WITH_INDENTATION = ("!", "?", "=")


def box(kind: str, title: list[Node], fold: str, content: list[Node]) -> Element:
    """`fold` is `-` if it starts closed, `+` if it starts open, and "" if it cannot be closed."""
    title = title if text_in(title).strip() else [kind.capitalize()]
    attributes = {"class": "tab" if kind in _TABS else "callout", "data-kind": kind}
    if fold:
        summary = element("summary", None, *title)
        return element("details", attributes | {"open": fold == "+"}, summary, *content)
    return element("div", attributes, element("strong", None, *title), *content)


def callout(quoted: list[Node]) -> Element | None:
    """Return a quotation that starts with `[!kind]` as a box. Its first line is the title."""
    first = quoted[0] if quoted else None
    if not (is_tag(first, "p") and first[2:] and isinstance(first[2], str)):
        return None
    if not (found := _OBSIDIAN.match(first[2])):
        return None
    title, rest = [first[2][found.end() :], *first[3:]], []
    for at, node in enumerate(title):
        if isinstance(node, str) and "\n" in node:
            last, _, following = node.partition("\n")
            title, rest = [*title[:at], last], [following, *title[at + 1 :]]
            break
        if text_in([node]) == "\n":  # a hard break
            title, rest = title[:at], title[at + 1 :]
            break
    line = first[1]["data-line"]
    body = [element("p", first[1] | {"data-line": line + 1}, *rest)] if rest else []
    shown = box(found[1].lower(), title, found[2], [*body, *quoted[1:]])
    shown[1]["data-line"] = line
    return shown


def edge_of(marker: Marker, written: str) -> Edge:
    """Return the end of a container that this line is."""
    if not marker.kind:
        return Edge("container", [element("p", None, written)], closes=True)
    if marker.kind in _GROUPS:
        return Edge("container", [], lambda content: element("div", {"class": "tabs"}, *content))
    style, title = _STYLE.search(written), marker.title
    is_indented = written.startswith(_ENDS_WITH_INDENTATION)
    if is_indented and not title:  # perhaps no admonition at all, so none of its words may go
        title = written.lstrip("!?=+ ")
        title = title[:1].upper() + title[1:]
    folds = written.startswith("???") or marker.kind in _FOLDED
    fold = "+" if written.startswith("???+") else "-" if folds else ""
    make = partial(box, style[1].lower() if style else marker.kind, [title], fold)
    return Edge(f"indented {marker.start}" if is_indented else "container", [make([])], make)


def end_of_indented(opening: Edge) -> list[Edge]:
    """Return the edge that stands for the end of an indentation, unless a line will close it."""
    return [] if opening.name == "container" else [Edge(opening.name, [], closes=True)]
