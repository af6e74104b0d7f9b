"""Edits to the section under one heading, its subsections included."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fieldvault.author.edit.markup import Markup, trimmed
from fieldvault.core.edits import Edit, edited
from fieldvault.core.errors import BadInput, NotFound
from fieldvault.core.markdown.plain import plain_text
from fieldvault.pipeline.parse.markdown.outline import Outline
from fieldvault.schemas.records import Section

_PATHS_LISTED = 200
_BLANK_LINES = re.compile(r"\n[ \t]*+\n")
_MARGIN_LINE = re.compile(r"^\S.*", re.MULTILINE)
_ITEM = re.compile(r"[ \t]*+(?:\d{1,9}(?=[.)])|(?=[-*+]))(.)[ \t](?![-* ]*+$)", re.MULTILINE)
_ROW = re.compile(r" {0,3}\|")
_DELIMITER_ROW = re.compile(r"^ {0,3}\|[ :]*+-[-|: ]*+$", re.MULTILINE)


class _Extent(NamedTuple):
    section: Section
    start: int  # after the heading
    end: int  # at the next heading of the same or a higher level


def append_edit(note: Markup, heading_path: Sequence[str], content: str) -> Edit:
    if not content.strip():
        raise BadInput("`content` is blank, so there is nothing to append.")
    _, start, end = _find(note, heading_path)
    last_written = max(note.written_span(start, end)[1], start) - 1
    place = note.text.find("\n", last_written) + 1 or len(note.text)
    content = trimmed(content)
    text = _set_apart(note, place, content, before_heading=place == end < len(note.text))
    if _continues(note.text[start:place], content):
        text = text.replace("\n", "", 1)
    return _checked(note, Edit(place, place, text), end)


def replace_edit(note: Markup, heading_path: Sequence[str], content: str) -> Edit:
    section, start, end = _find(note, heading_path)
    content = _without_own_heading(trimmed(content), section)
    text = _set_apart(note, start, content, before_heading=end < len(note.text))
    return _checked(note, Edit(start, end, text), end)


def _continues(section: str, content: str) -> bool:
    """Whether `content` adds rows to a table, or items to a tight list, that ends `section`."""
    block = _BLANK_LINES.split(section.strip("\n"))[-1]
    if _ROW.match(content):
        ends_in_table = _ROW.match(block.rpartition("\n")[2]) and _DELIMITER_ROW.search(block)
        return bool(ends_in_table) and not _DELIMITER_ROW.search(content)
    last = _MARGIN_LINE.findall(block)[-1:]
    item, last_item = _ITEM.match(content), last and _ITEM.match(last[0])
    return bool(item and last_item and (item[1] == last_item[1] or content[0].isspace()))


def _set_apart(note: Markup, place: int, content: str, before_heading: bool) -> str:
    line_end = "" if note.text[place - 1] == "\n" else "\n"
    return (f"{line_end}\n{content}\n" if content else "") + "\n" * before_heading


def _without_own_heading(content: str, section: Section) -> str:
    """Drop a repeat of the section's heading, which would make two that no path tells apart."""
    data = content.encode()
    for first in Outline(data).sections[1:2]:
        if (first.line, first.level, first.headings) == (1, section.level, section.headings[-1:]):
            return trimmed(data[first.start :].decode())
    return content


def _find(note: Markup, heading_path: Sequence[str]) -> _Extent:
    sections = note.outline.sections[1:]
    spellings = [name.strip() for name in heading_path], list(map(plain_text, heading_path))
    matches = [section for section in sections if section.headings in spellings]
    if not matches:
        raise NotFound("No section has that heading path.", hint=_available(sections))
    if len(matches) > 1:
        lines = ", ".join(str(section.line) for section in matches[:_PATHS_LISTED])
        raise BadInput(
            f"The heading path {' > '.join(matches[0].headings)} is ambiguous: see lines {lines}.",
            hint="Rename one of them by writing the parent section, or the whole note.",
        )
    [found] = matches
    lines_after = (s.line for s in sections if s.line > found.line and s.level <= found.level)
    end = note.line_starts[next(lines_after, 0) - 1]  # with none, the end of the text
    return _Extent(found, note.offset(found.start), end)


def _available(sections: list[Section]) -> str:
    if not sections:
        return "The note has no headings; write the whole note instead."
    paths = [f"  {' > '.join(section.headings)}" for section in sections[:_PATHS_LISTED]]
    if len(sections) > _PATHS_LISTED:
        paths.append(f"  and {len(sections) - _PATHS_LISTED} more")
    return "\n".join(["A path starts at the outermost heading. These exist:", *paths])


def _checked(note: Markup, edit: Edit, end: int) -> Edit:
    """Return `edit`, or refuse it if the sections after this one would no longer be sections."""
    if end < len(note.text):
        result = Markup(edited(note.text, [edit]))
        line = result.text.count("\n", 0, len(result.text) - (len(note.text) - end)) + 1
        if all(section.line != line for section in result.outline.sections[1:]):
            raise BadInput(
                "Nothing was written: `content` leaves a code fence or an HTML block open, "
                "which would swallow the sections that follow."
            )
    return edit
