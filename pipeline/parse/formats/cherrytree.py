"""CherryTree's documents, in XML (`.ctd`) or SQLite (`.ctb`). Each node is a section."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from xml.etree.ElementTree import Element, ParseError, SubElement

import apsw
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from fieldvault.core.errors import BadInput
from fieldvault.pipeline.parse.formats.markup import fenced, hashtags, heading, joined, literal

_RICH_TEXT, _PLAIN_TEXT = "custom-colors", "plain-text"
_TABLES = {"node", "children", "codebox", "grid", "image"}
_WIDGETS = ("codebox", "table", "encoded_png")


def render(data: bytes) -> str:
    if data.startswith(b"7z\xbc\xaf"):
        raise BadInput("it is encrypted; save a copy without a password, as .ctb or .ctd")
    try:
        root = _from_database(data) if data.startswith(b"SQLite format 3") else fromstring(data)
        if root.tag != "cherrytree":
            raise ValueError(f"it starts with <{root.tag}>")
        return joined(_sections(root))
    except DefusedXmlException:
        raise BadInput("it declares XML entities, which are never expanded") from None
    except (ParseError, ValueError, TypeError, LookupError, AttributeError, apsw.Error) as error:
        raise BadInput(f"it is damaged, or is not CherryTree's: {error}") from None


def _from_database(data: bytes) -> Element:
    """Return the tree that the same document has as XML."""
    with closing(apsw.Connection(":memory:")) as db:
        db.deserialize("main", data)
        # A view of such a name would be a query of the file's own, and nothing in a file is run.
        tables = db.execute("SELECT name FROM pragma_table_list WHERE type = 'table'")
        if missing := _TABLES - {name for (name,) in tables}:
            raise ValueError(f"it has no table {min(missing)}")
        nodes: dict[int, Element] = {}
        for key, name, text, syntax, tags in db.execute(
            "SELECT node_id, name, txt, syntax, tags FROM node"
        ):
            nodes[key] = node = (
                fromstring(text) if syntax == _RICH_TEXT and text else Element("node")
            )
            node.attrib = {"name": name or "", "prog_lang": syntax or "", "tags": tags or ""}
            if syntax != _RICH_TEXT:
                SubElement(node, "rich_text").text = text
        for kind, key, offset, text, syntax in db.execute(
            """SELECT 'codebox', node_id, offset, txt, syntax FROM codebox
            UNION ALL SELECT 'table', node_id, offset, txt, '' FROM grid
            UNION ALL SELECT 'encoded_png', node_id, offset, '', '' FROM image"""
        ):
            widget = fromstring(text) if kind == "table" else Element(kind)
            widget.attrib = {"char_offset": str(offset), "syntax_highlighting": syntax or ""}
            widget.text = text
            nodes.get(key, Element("")).append(widget)
        children = defaultdict(list)
        for key, parent in db.execute("SELECT node_id, father_id FROM children ORDER BY sequence"):
            children[parent].append(key)
    root = Element("cherrytree")
    pending = [(root, children[0])]
    while pending or nodes:  # a node that the tree has lost goes at its end
        parent, keys = pending.pop() if pending else (root, [next(iter(nodes))])
        for key in keys:
            if key in nodes:
                parent.append(nodes[key])
                pending.append((nodes.pop(key), children[key]))
    return root


def _sections(root: Element) -> Iterator[str]:
    """Yield each node's heading and text, from level 2, so that the file's name is the title."""
    pending = [(2, node) for node in reversed(root.findall("node"))]
    while pending:
        level, node = pending.pop()
        pending += ((level + 1, child) for child in reversed(node.findall("node")))
        if node.get("master_id", "0") != "0":  # another view of a node that is read elsewhere
            continue
        yield heading(level, node.get("name") or "Untitled")
        yield hashtags(re.split(r"[\s,]+", node.get("tags", "")))
        language = node.get("prog_lang", _RICH_TEXT)
        if language in (_RICH_TEXT, _PLAIN_TEXT):
            yield from _rich_text(node)
        else:
            yield fenced("".join(run.text or "" for run in node.findall("rich_text")), language)


def _rich_text(node: Element) -> Iterator[str]:
    """Yield the node's stretches of text, and the blocks of code and the tables between them."""
    prose = ""
    # A change of colour starts a new run, often in the middle of a prompt.
    for (is_code, link, widget), runs in groupby(_runs(node), lambda run: run[1:]):
        text = "".join(run[0] for run in runs)
        words = text.strip()
        if widget is not None or (is_code and re.search("[\n`]", words)):
            yield literal(prose)
            yield fenced(text) if widget is None else _widget(widget)
            prose = ""
        elif words and is_code:
            prose += text.replace(words, f"`{words}`")
        elif words and link.startswith("webs ") and link[5:] != words:
            prose += text.replace(words, f"[{words}]({link[5:]})")
        else:
            prose += text
    yield literal(prose)


def _runs(node: Element) -> Iterator[tuple[str, bool, str, Element | None]]:
    """Yield in order each run of text, with whether it is monospaced and its link, or a widget.

    Widgets are stored apart, by their offsets in a text where each counts as one character.
    """
    widgets = [(int(one.get("char_offset", 0)), one) for one in node if one.tag in _WIDGETS]
    widgets.sort(key=lambda widget: -widget[0])
    position = 0
    for run in node.findall("rich_text"):
        text, style = run.text or "", (run.get("family") == "monospace", run.get("link", ""))
        while widgets and (cut := max(widgets[-1][0] - position, 0)) <= len(text):
            yield text[:cut], *style, None
            yield "", False, "", widgets.pop()[1]
            text, position = text[cut:], position + cut + 1
        yield text, *style, None
        position += len(text)
    yield from (("", False, "", widget) for _, widget in reversed(widgets))


def _widget(widget: Element) -> str:
    if widget.tag == "codebox":
        return fenced(widget.text or "", widget.get("syntax_highlighting", ""))
    rows = [
        [" ".join((cell.text or "").split()).replace("|", "\\|") for cell in row]
        for row in widget.findall("row")
    ]
    if not rows:
        return ""
    rows = [rows[-1], ["-"] * len(rows[-1]), *rows[:-1]]  # the header is stored last
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
