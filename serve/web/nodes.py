"""What the page shows, as data. The browser builds it node by node and never parses any HTML."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeGuard

Element = list[Any]  # [tag, attributes, *children]
Node = str | Element
Spans = Callable[[str], Sequence[tuple[int, int]]]
_MOST_MARKED = 1000


def element(tag: str, attributes: dict[str, Any] | None = None, *children: Node) -> Element:
    return [tag, attributes or {}, *children]


def text_in(nodes: Iterable[Node]) -> str:
    return "".join(node if isinstance(node, str) else text_in(node[2:]) for node in nodes)


def is_tag(node: object, *tags: str) -> TypeGuard[Element]:
    return isinstance(node, list) and node[0] in tags


def wrapped(
    text: str, spans: Iterable[tuple[int, int]], wrap: Callable[[str], Element]
) -> list[Node]:
    """`text`, with each of its spans replaced. They are in order and do not overlap."""
    nodes: list[Node] = []
    at = 0
    for start, end in spans:
        nodes += [text[at:start], wrap(text[start:end])]
        at = end
    return list(filter(None, [*nodes, text[at:]]))


def marked(nodes: Iterable[Node], spans: Spans) -> list[Node]:
    """Return the same nodes with their matches marked, as far as `_MOST_MARKED`."""
    most = _MOST_MARKED

    def visit(children: Iterable[Node]) -> list[Node]:
        nonlocal most
        result: list[Node] = []
        for node in children:
            if not most or is_tag(node, "math"):
                result.append(node)
            elif isinstance(node, str):
                found = spans(node)[:most]
                most -= len(found)
                result += wrapped(node, found, lambda match: element("mark", None, match))
            else:
                result.append([*node[:2], *visit(node[2:])])
        return result

    return visit(nodes)
