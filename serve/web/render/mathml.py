"""LaTeX as MathML, which every browser draws by itself."""

import html
import re
from xml.etree import ElementTree

from fieldvault.serve.web.nodes import Element, element

MAX_CHARACTERS = 5_000
_MAX_DEPTH = 60
_MACRO = re.compile(r"\\(?:def|(?:re)?new(?:command|environment))\b")  # these can grow without end
# The converter also passes on `href` and `style`, from `\href` and `\style`.
_ATTRIBUTES = {
    *("accent", "accentunder", "columnalign", "depth", "display", "displaystyle", "fence", "form"),
    *("height", "largeop", "linethickness", "lspace", "mathcolor", "mathsize", "mathvariant"),
    *("maxsize", "minsize", "movablelimits", "rspace", "scriptlevel", "stretchy", "width"),
}


def mathml(latex: str, is_block: bool) -> Element | None:
    """Return a `math` element, or None if this is no formula that can be drawn."""
    from latex2mathml.converter import convert_to_element

    if len(latex) > MAX_CHARACTERS or _MACRO.search(latex):
        return None
    try:
        return _node(convert_to_element(latex, display="block" if is_block else "inline"))
    except Exception:  # it has an exception for each mistake, and they share no base
        return None


def _node(tree: ElementTree.Element, depth: int = 0) -> Element:
    if depth > _MAX_DEPTH:
        raise RecursionError
    attributes = {name: value for name, value in tree.attrib.items() if name in _ATTRIBUTES}
    text = [html.unescape(tree.text)] if tree.text else []
    return element(tree.tag, attributes, *text, *(_node(child, depth + 1) for child in tree))
