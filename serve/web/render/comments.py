"""Obsidian's `%%comments%%`. They are sent folded, since a search may lead into one."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from fieldvault.serve.web.nodes import Element, Node, element


class Comments:
    def __init__(self, body: bytes, events: Iterable[Any]) -> None:
        """Find the comments. One of several lines must start a line: batch files have `%%a`."""
        self._body = body
        self._edges: list[int] = []
        opening = None
        for at in _marks(body, events) if b"%%" in body else ():
            if opening is not None and (
                b"\n" not in body[opening:at] or body[opening - 1 : opening] in (b"", b"\n")
            ):
                self._edges += [opening, at + 2]
                opening = None
            else:
                opening = at

    def holds(self, start: int, end: int) -> bool:
        index = bisect_right(self._edges, start)
        return index % 2 == 1 and not self._body[self._edges[index] : end].strip()

    def text(self, value: str, start: int, end: int) -> list[Node]:
        """Return a piece of text with its comments set apart."""
        inner = self._edges[bisect_right(self._edges, start) : bisect_right(self._edges, end - 1)]
        pieces = [
            (self._body[first:last].decode() if inner else value, self.holds(first, last))
            for first, last in pairwise([start, *inner, end])
        ]
        return [hidden(piece) if is_held else piece for piece, is_held in pieces]


def hidden(*content: Node) -> Element:
    return element("span", {"class": "comment"}, *content)


def _marks(body: bytes, events: Iterable[Any]) -> Iterator[int]:
    """Yield the offset of each `%%` outside code."""
    in_code = False
    for event, where in events:
        if "Text" in event and not in_code:
            found = re.finditer(b"%%", body[where["start"] : where["end"]])
            yield from (where["start"] + mark.start() for mark in found)
        elif "Text" not in event:
            in_code = "Start" in event and "CodeBlock" in event["Start"]
