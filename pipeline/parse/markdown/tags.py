"""A note's tags, from its front matter and from the hashtags in its prose."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from itertools import takewhile

from fieldvault.pipeline.parse.markdown.front_matter import Value, list_of
from fieldvault.pipeline.parse.markdown.outline import Outline
from fieldvault.schemas.records import Mode

MAX_TAG_BYTES = 200

# After a space or a list's punctuation, CJK too; but `[label]: #anchor` defines a link.
_HASHTAG = re.compile(
    rb"#(?:(?<![^\s,*]#)(?<!\]: #)|(?<=[Tt]ags:#)|(?<=\xe3\x80[\x80-\x82]#)|(?<=\xef\xbc\x8c#))"
    rb"([\w\x80-\xff][\w\x80-\xff/-]{0,%d}+)(?![\w\x80-\xff/=(-])" % (MAX_TAG_BYTES - 1)
)
# Tags that may have spaces: HackMD's ###### tags: `on call`, and Logseq's #[[on call]].
_SPELT_OUT = re.compile(rb"#(?:##### [Tt]ags: *+`.*|\[\[[^\[\]\n]++\]\])")
_TAG_LINE = re.compile(rb"Tags?\**:")
# `#ec2`, `#2fa` and `#facade` are words; `#f00`, `#ccc` and `#1e90ff` are colours.
_COLOUR = re.compile(
    r"(?=.*(?:\d|(.)\1\1|(..)\2))(?:[0-9a-f]{6}|[0-9a-f]{8})|(?=(.)\3\3|.*\d.*\d)[0-9a-f]{3,4}",
    re.IGNORECASE,
)
# Code pasted outside a fence.
_DIRECTIVES = re.compile(r"include|define|undef|ifn?def|if|el(?:se|if)|endif|pragma|(?:end)?region")
_NOT_TOPICS = re.compile(r"todo|fixme|h[1-6]|.")


def find_tags(fields: dict[str, Value], outline: Outline, mode: Mode) -> list[str]:
    """Return the tags, front matter first. Legacy mode has hashtags on the `Tags:` line alone."""
    tags = [tag for key in ("tags", "tag") for tag in _declared(fields.get(key))]
    for found in _SPELT_OUT.finditer(outline.data) if mode != "legacy" else ():
        if not outline.in_code(found.start()):
            tags += re.findall(r"(?:`|\[\[)([^`\[\]]{1,200})(?:`|\]\])", found[0].decode())
    listed = _tag_line(outline)
    for offset, tag in _hashtags(outline):
        if offset in listed or (mode != "legacy" and _is_topic(tag, mode)):
            tags.append(tag)
    return list(dict.fromkeys(tags))


def _declared(value: "Value | None") -> list[str]:
    """Return the tags of a field: a list, or text with commas, or else with spaces as in Jekyll."""
    is_spaced = isinstance(value, str) and not re.search(r",|\[\[|\{\{", value)
    items = str(value).split() if is_spaced else list_of(value)
    return [tag.strip() for item in items for tag in re.split(r"(?:^|\s)#", item) if tag.strip()]


def _is_topic(tag: str, mode: Mode) -> bool:
    if _COLOUR.fullmatch(tag) or _DIRECTIVES.fullmatch(tag):
        return False
    return mode == "notes" or not _NOT_TOPICS.fullmatch(tag.lower())


def _tag_line(outline: Outline) -> range:
    for start, end in outline.prose():
        if found := _TAG_LINE.search(outline.data, start, end):
            return range(found.end(), outline.line_start(outline.line_at(found.start()) + 1))
    return range(0)


def _hashtags(outline: Outline) -> Iterator[tuple[int, str]]:
    html_edges = [edge for span in outline.html for edge in span]
    for start, end in outline.prose():
        for found in _HASHTAG.finditer(outline.data, start, end):
            offset = found.start()
            if outline.data.endswith((b"{ ", b"{: "), 0, offset):  # an attribute list's id
                continue
            if outline.in_code(offset) or bisect_right(html_edges, offset) % 2:
                continue
            tag = "".join(takewhile(_belongs_in_tag, found[1].decode())).rstrip("/-")
            if tag.strip("0123456789_-/"):
                yield offset, tag


def _belongs_in_tag(character: str) -> bool:
    """Letters, digits and emoji. Marks count, or Hindi and decomposed accents would end a tag."""
    return character in "_-/" or unicodedata.category(character).startswith(("L", "M", "N", "So"))
