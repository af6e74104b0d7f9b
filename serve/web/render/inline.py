"""What Obsidian and GitHub see in plain text: addresses, highlights, tags and footnotes."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from fieldvault.serve.web.nodes import Element, Node, element
from fieldvault.serve.web.render.links import Links, anchor, external_link
from fieldvault.serve.web.render.pairs import Edge, Item, wrapping

# CommonMark wants a space beside `**「a」**`, and these scripts have none.
_CJK = "[\u2e80-\u9fff\uac00-\ud7af\uff00-\uffef]"
STRONG_IN_CJK = re.compile(rf"\*\*{_CJK}|{_CJK}\*\*")
STRONG = Edge("**", ["**"], wrapping("strong"), closes=True)

_MARKUP = re.compile(
    r"""(?P<address>\bhttps?://[^\s<>"`]{0,2000}[^\s<>"`'.,;:!?)\]])
    | (?P<edge>(?<!=)==(?!=) | (?<!\*)\*\*(?!\*))
    | \^\[(?P<footnote>[^\[\]\ ]++\ [^\[\]]++)\]   # of two words or more: `^[a-z]` is a pattern
    | (?<!\S)(?P<tag>\#[\w/-]++)""",
    re.VERBOSE,
)
_HIGHLIGHT = wrapping("span", {"class": "highlight"})


class Footnotes:
    """Numbered as they are met and gathered at the end, whatever their names and places."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._texts: dict[str, tuple[int | None, list[Node]]] = {}

    def reference(self, name: str) -> Element:
        is_first = name.casefold() not in self._numbers
        number = self._number(name)
        link = {"href": f"#footnote-{number}", "aria-label": f"Footnote {number}"}
        origin = {"data-anchor": f"footnote-{number}-origin"} if is_first else {}
        return element("sup", origin, element("a", link, f"[{number}]"))

    def define(self, name: str, line: int | None, content: list[Node]) -> None:
        self._texts.setdefault(name.casefold(), (line, []))[1].extend(content)

    def listed(self) -> list[Node]:
        items = []
        for name in sorted(self._texts, key=self._number):
            line, content = self._texts[name]
            number = self._number(name)
            back = {"href": f"#footnote-{number}-origin", "aria-label": "Back to the text"}
            place = {"value": number, "data-line": line, "data-anchor": f"footnote-{number}"}
            items.append(element("li", place, *content, " ", element("a", back, "↩")))
        return [element("ol", {"class": "footnotes"}, *items)] if items else []

    def _number(self, name: str) -> int:
        return self._numbers.setdefault(name.casefold(), len(self._numbers) + 1)


class Inline:
    def __init__(self, links: Links, text: str) -> None:
        self.footnotes = Footnotes()
        self.pairs_strong = bool(STRONG_IN_CJK.search(text))  # since CommonMark pairs it wrongly
        self._links = links

    def read(self, items: Iterable[Item]) -> Iterator[Item]:
        """Yield the items, with the markup in their text made into elements and edges."""
        for is_text, run in groupby(items, lambda item: isinstance(item, str)):
            if not is_text:
                yield from run
                continue
            text, done = "".join(map(str, run)), 0
            for found in _MARKUP.finditer(text):
                if (item := self._markup(found)) != found[0]:
                    yield from filter(None, [text[done : found.start()], item])
                    done = found.end()
            yield from filter(None, [text[done:]])

    def _markup(self, found: re.Match[str]) -> Item:
        written = found[0]
        if found["address"]:
            return external_link(written, written)
        if found["tag"]:
            return self._links.tag(written)
        if said := found["footnote"]:
            name = f"^{anchor(said)}"
            self.footnotes.define(name, None, [said])
            return self.footnotes.reference(name)
        before = found.string[max(found.start() - 1, 0) : found.start()]
        after = found.string[found.end() : found.end() + 1]
        if written == "**":
            opens = STRONG.opens if not after.isspace() else None
            edge = STRONG._replace(opens=opens, closes=not before.isspace())
            return edge if self.pairs_strong else written
        is_operator = before.isascii() and before.isalnum()  # `a==b`, or the end of Base64
        opens = None if after.isspace() or is_operator else _HIGHLIGHT
        return Edge(written, [written], opens, closes=not before.isspace())
