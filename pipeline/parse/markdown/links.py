"""Links from a note to other files: wiki-links, embeds, and links by path.

The span of a link in an HTML tag or a shortcode is its path alone.
"""

import re
from urllib.parse import unquote

from fieldvault.pipeline.parse.markdown.outline import Outline
from fieldvault.schemas.records import Link

_WIKI = re.compile(rb"\[\[(?<!\\\[\[)([^\[\]\n]{1,1000})\]\]")
_HREF = re.compile(
    rb"""<a\s[^<>]{0,500}?\bhref=(["'])(?P<path>[^"'<>{]{1,1000})\1""", re.IGNORECASE
)
# Hugo's `ref` and `relref`, and Jekyll's `link` and `post_url`.
_SHORTCODE = re.compile(
    rb"""\{(?:\{[<%] *+(?:rel)?ref (?:path=)?|%-? *+(?:link|post_url) )"""
    rb""" *+(["`]?)(?P<path>(?<=["`])[^"`{}\n]++|[^\s"`{}%>]++)\1"""
)
_ELSEWHERE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//|www\.|\{[{%]")


def find_links(outline: Outline) -> list[Link]:
    """Return the links in order, with those in front matter. `[[#Heading]]` has no target."""
    links = []
    for found in _WIKI.finditer(outline.data):
        start, end = found.span()
        if outline.in_code(start) or outline.in_code(end - 1):
            continue
        # In a table the bar before the label is written `\|`.
        target, _, heading = found[1].decode().partition("|")[0].removesuffix("\\").partition("#")
        embed = outline.data[start - 1 : start] == b"!"
        if target.strip() or heading.strip():
            kind, line = "embed" if embed else "wiki", outline.line_at(start)
            links.append(Link(line, start - embed, end, kind, target.strip(), heading.strip()))
    # Foam defines `[note]: note.md` for each `[[note]]`, which makes its inner half a link too.
    inner_ends = {link.end - 1 for link in links}
    tags = [tag for span in outline.html for tag in _HREF.finditer(outline.data, *span)]
    spelt_out = [
        (*found.span("path"), found["path"].decode())
        for found in (*tags, *_SHORTCODE.finditer(outline.data))
        if not outline.in_code(found.start())
    ]
    for start, end, destination in (*outline.destinations, *spelt_out):
        target, _, heading = destination.partition("#")
        if (target or heading) and end not in inner_ends and not _ELSEWHERE.match(destination):
            line = outline.line_at(start)
            links.append(Link(line, start, end, "markdown", unquote(target), unquote(heading)))
    return sorted(links)
