"""The HTML that people lay out a README with. A piece with any other tag or attribute is text.

Nothing is passed through: each element is made here, from a name in this table.
"""

import re
from html.parser import HTMLParser

from fieldvault.serve.web.nodes import Node, element
from fieldvault.serve.web.render.links import Links, is_inert, unlinked
from fieldvault.serve.web.render.pairs import Edge, Item, wrapping

_KEPT = (
    *("p", "div", "blockquote", "details", "summary", "figure", "figcaption", "ul", "ol", "li"),
    *("table", "thead", "tbody", "tr", "th", "td", "h2", "h3", "h4", "h5", "h6"),
    *("strong", "em", "u", "s", "del", "ins", "sub", "sup", "small", "kbd", "code", "span"),
)
_RENAMED = {"b": "strong", "i": "em", "center": "div", "h1": "h2", "mark": "span"}
_TAGS = {tag: tag for tag in _KEPT} | _RENAMED
_EMPTY = ("br", "hr", "img")
_CLASSES = {"mark": "highlight", "center": "center"}
_ALLOWED = {
    *("align", "valign", "width", "height", "border", "style"),
    *("alt", "title", "src", "href", "target", "rel", "open", "colspan", "rowspan"),
}


def as_text(source: str) -> Node:
    return element("span", {"class": "markup"}, source)


def read_html(source: str, links: Links, is_block: bool) -> list[Item] | None:
    """Return the text and the edges in a piece of HTML, or None if it has to stay text.

    Within a sentence, a tag with no partner is being talked about, and is shown.
    """
    if re.search(r"<[!?]", source):
        return None
    parser = _Parser(links, [] if is_block else [as_text(source)])
    parser.feed(source)
    return parser.items if parser.is_known and not parser.rawdata else None


class _Parser(HTMLParser):
    def __init__(self, links: Links, alone: list[Node]) -> None:
        super().__init__()
        self.items: list[Item] = []
        self.is_known = True
        self._links, self._alone = links, alone

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        href = given.get("href", given.get("src", ""))
        if given.keys() - _ALLOWED or is_inert(href) or tag not in (*_TAGS, *_EMPTY, "a"):
            self.is_known = False
        elif tag == "img":
            width = re.fullmatch(r"(\d{1,4})(?:px)?", given.get("width", ""))
            description = given.get("alt", "") + (f"|{width[1]}" if width else "")
            self.items.append(self._links.image(href, False, description))
        elif tag in _EMPTY:
            self.items.append(element(tag))
        elif tag == "a":

            def link(label: list[Node]) -> Node:
                return self._links.link(href, False, *map(unlinked, label))

            self.items.append(Edge(tag, self._alone, link))
        else:
            kept = {name: given[name] for name in ("open", "colspan", "rowspan") if name in given}
            look = "center" if given.get("align") == "center" else _CLASSES.get(tag)
            make = wrapping(_TAGS[tag], kept | ({"class": look} if look else {}))
            self.items.append(Edge(tag, self._alone, make))

    def handle_endtag(self, tag: str) -> None:
        if tag in (*_TAGS, "a"):
            self.items.append(Edge(tag, self._alone, closes=True))
        elif tag not in _EMPTY:
            self.is_known = False

    def handle_data(self, data: str) -> None:
        self.items.append(data)
