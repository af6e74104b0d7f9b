"""Markup that CommonMark does not pair for us: `==`, a tag of HTML, the lines around a tab."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from fieldvault.serve.web.nodes import Node, element

_MOST_OPEN = 6  # within one block


class Edge(NamedTuple):
    """One end of something. It pairs with the nearest open one of its name."""

    name: str
    alone: Sequence[Node]  # what is shown if it finds no partner
    opens: Callable[[list[Node]], Node] | None = None  # makes the whole from what lies between
    closes: bool = False


Item = Node | Edge


def wrapping(tag: str, attributes: dict[str, str] | None = None) -> Callable[[list[Node]], Node]:
    return lambda content: element(tag, attributes, *content)


def paired(items: Iterable[Item]) -> list[Node]:
    nodes: list[Node] = []
    waiting: list[tuple[Edge, int]] = []  # each with where its content starts
    for item in items:
        if not isinstance(item, Edge):
            nodes.append(item)
            continue
        names = [edge.name for edge, _ in waiting]
        if item.closes and item.name in names:
            while (opening := waiting.pop())[0].name != item.name:
                pass
            edge, start = opening
            assert edge.opens
            nodes[start - len(edge.alone) :] = [edge.opens(nodes[start:])]
            continue
        nodes += item.alone
        if item.opens and len(waiting) < _MOST_OPEN:
            waiting.append((item, len(nodes)))
    return nodes
