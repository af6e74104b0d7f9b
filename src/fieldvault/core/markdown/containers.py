"""The containers of other dialects, such as tabs and admonitions, respelt as CommonMark.

A line that opens or closes one becomes a rule. If the content is indented, which would make it
code, the rule stands in a list item that takes up just that indentation.
"""

import re
from typing import NamedTuple

_COMPONENTS = (
    rb"Tabs?|TabItem|Steps?|Accordion(?:Group)?|Admonition|Aside|Callout|Card(?:Group|Grid)?"
    rb"|CodeGroup|Details|Note|Tip|Info|Warning"
)
_SHORTCODES = rb"tab\w*|toggle|hint|note|notice|alert|callout|admonition|details|expand|steps?"
# MkDocs, then MDX, Hugo, Jekyll or GitBook, Docusaurus or Quarto, and PyMdown's blocks.
CONTAINER_LINE = rb"""(?: (?:!!!|\?\?\?\+?)[ ]?[a-zA-Z].* | ===[!+]*+[ ]++".*"
    | </?(?:%s)\b[^<>\n]*+(?<!/)> | \{\{[<%%][ ]*+/?(?:%s)\b[^{}\n]*+\}\}
    | \{%%-?[ ]*+(?:end)?(?:%s)\b[^{}\n]*+\}
    | :{3,}+[ ]?(?:[{a-z].*)? | /{3,}+(?:[ ][a-z]++(?:[ ]\|.*)?)?
    )[ \t]*+(?=\n|\Z)""" % (_COMPONENTS, _SHORTCODES, _SHORTCODES)
# The labels of fences that hold Markdown: Obsidian's Admonition plugin, and MyST.
CONTAINER_LABEL = re.compile(
    rb" ?(?:ad-\w|\{(?:note|tip|hint|warning|caution|danger|error|important|attention|seealso"
    rb"|admonition|dropdown|tab-set|tab-item|card)\})"
)
# Logseq writes a page's first heading without its bullet, and the children still indented.
HEADING_OF_BULLETS = rb"\#{1,6}+[ ].*+(?:\n[ ]*+[\w-]++::.*+)*+\n?(?=\n\t-)"

_INDENTED_RUN = re.compile(rb"(?:\n(?:\t.*+|(?=\n)))*+")
_NEXT_MARGIN = re.compile(rb"(?:\n[ \t>]*+(?=\n))*+\n([ \t>]*+)")
_KIND = re.compile(r"(?:\W*+(?:ad-|callout-)?)(\w[\w-]*+)")
_TITLE = re.compile(
    r"""(?:\b(?:title|label|name|header)=|(?<!=))"([^"=]*+)"|"""
    r"""^(?::+\w+|/+ \w+ \||`+\{\S+)[ \[]([^\]]+)"""
)


class Marker(NamedTuple):
    """A line that opens or closes a container. `end` is before its line break."""

    start: int
    end: int
    kind: str  # such as `note` or `tab`, in lower case; "" if it closes one
    title: str


def marker(line: bytes, start: int) -> Marker:
    text = line.decode()
    kind, title = _KIND.match(text), _TITLE.search(text)
    if not kind or kind[1].startswith("end") or "/" in kind[0].lstrip("/"):
        return Marker(start, start + len(line), "", "")
    name = "tab" if text.startswith("===") else kind[1].lower()
    return Marker(start, start + len(line), name, title[title.lastindex or 0] if title else "")


def respelt(found: Marker, margin: bytes, body: bytes) -> bytes:
    """Return the CommonMark, of the same length, that stands for a marker in `body`."""
    length = found.end - found.start
    below = _NEXT_MARGIN.match(body, found.end) if found.kind else None
    depth = len(below[1].expandtabs(4)) - len(margin.expandtabs(4)) if below else 0
    depth = min(depth, 5, length - 3)  # a list item's marker can take up five columns
    return (b"+".ljust(depth) if depth > 1 else b"").ljust(length, b"_")


def outdented(body: bytes, start: int) -> bytes:
    """Return the bullets from `start` on, each with a space for its first tab."""
    run = _INDENTED_RUN.match(body, start)
    return run[0].replace(b"\n\t", b"\n ") if run else b""
