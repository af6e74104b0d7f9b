"""A page that was saved or exported as HTML. Exports are often one line, so headings are places."""

import re
import warnings

import webencodings
from bs4 import BeautifulSoup, ParserRejectedMarkup, Tag
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter

from fieldvault.core.errors import BadInput
from fieldvault.core.text import decode, without_nuls
from fieldvault.pipeline.parse.formats.markup import fenced, heading, joined, literal

_STYLES = ["b", "strong", "i", "em", "s", "del"]  # their marks would end up inside commands
_LONG_LIST = 500
# Text comes in pieces, and only the whole tells which of them start a line and need a backslash.
_ESCAPE = "\uffff"
_AT_LINE_START = re.compile(f"^( *+){_ESCAPE}", re.MULTILINE)


class _Converter(MarkdownConverter):
    def escape(self, text: str, parent_tags: set[str]) -> str:
        return literal(text, _ESCAPE)

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        classes = [
            name for tag in (el, *el("code")[:1]) for name in tag.get_attribute_list("class")
        ]
        labels = [name.partition("-")[2] for name in classes if name.startswith("lang")]
        if "sourceCode" in classes:  # pandoc names the language beside it
            labels += (name for name in classes if name != "sourceCode")
        for line_break in el("br"):
            line_break.append("\n")
        return fenced(el.get_text(), "".join(labels[:1]))

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        source = str(el.get("src", ""))
        return "" if source.startswith("data:") else f"![{el.get('alt', '')}]({source})"


def _decoded(data: bytes) -> str:
    """Decode as a browser does: by the byte-order mark, or else by what the page declares."""
    declared = EncodingDetector.find_declared_encoding(data, is_html=True) or ""
    is_usable = webencodings.lookup(declared) and "16" not in declared  # it was read as ASCII
    return decode(data, declared) if is_usable else decode(data)


def render(data: bytes) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):  # about markup that looks like XML or a path
            page = BeautifulSoup(without_nuls(_decoded(data)), "html.parser")
        title = heading(1, page.title.get_text()) if page.title and not page.h1 else ""
        for hidden in page(["title", "script", "style", "template", "svg", "nav"]):
            hidden.clear()
        for numbered in page("ol"):  # the converter counts afresh for each item
            numbered.name = "ol" if len(numbered) < _LONG_LIST else "ul"
        text = _Converter(heading_style="atx", strip=_STYLES).convert_soup(page)
    except ParserRejectedMarkup:
        raise BadInput("it is damaged, for a `<![` in it opens nothing that HTML has") from None
    except RecursionError:
        raise BadInput("its tags are nested too deeply to be read") from None
    return joined([title, _AT_LINE_START.sub(r"\1\\", text).replace(_ESCAPE, "")])
