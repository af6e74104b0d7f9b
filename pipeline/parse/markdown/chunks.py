"""Sections cut into pieces small enough to rank and to show."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from fieldvault.pipeline.parse.markdown.outline import Outline, Span
from fieldvault.schemas.records import Chunk

NOTE_CHUNK_CHARACTERS = 1500
WRITEUP_CHUNK_CHARACTERS = 3000

_NON_BLANK = re.compile(rb"\S")


def cut_chunks(outline: Outline, pasted: list[Span], limit: int) -> list[Chunk]:
    """Cut the sections so that each non-blank byte is in one chunk. `pasted` is sorted."""
    chunks = []
    edges = [edge for span in pasted for edge in span]
    sections = outline.sections
    for index, section in enumerate(sections):
        spans = list(_cut(outline, section.start, section.end, limit))
        for start, end in spans:
            chunks.append(
                Chunk(index, outline.line_at(start), start, end, _clip(edges, start, end))
            )
        # A heading is indexed with the chunks beneath it, so one that has none needs an empty one.
        is_leaf = index + 1 == len(sections) or sections[index + 1].level <= section.level
        if is_leaf and not spans:
            chunks.append(Chunk(index, section.line, section.start, section.start, []))
    return chunks


def _cut(outline: Outline, start: int, end: int, limit: int) -> Iterator[Span]:
    data = outline.data
    while first := _NON_BLANK.search(data, start, end):
        indentation = max(start, data.rfind(b"\n", start, first.start()) + 1)
        start = indentation if first.start() - indentation < limit // 4 else first.start()
        window = data[start : min(end, start + limit)]
        if start + limit < end and not window.isascii():
            characters = data[start : min(end, start + 4 * limit)].decode(errors="ignore")
            window = characters[:limit].encode()
        if start + len(window) < end:
            window = window[: _best_cut(outline, start, window, first.start() - start)]
        yield start, start + len(window.rstrip())
        start += len(window)


def _best_cut(outline: Outline, start: int, window: bytes, indentation: int) -> int:
    """Cut before a block, else at a blank line, a line's end or a space, else inside a word."""
    early = len(window) // 3
    blocks = outline.block_starts
    if before := bisect_right(blocks, start + len(window)):
        cut = outline.line_start(outline.line_at(blocks[before - 1])) - start
        if cut > max(early, indentation):
            return cut
    for separator, earliest in ((b"\n\n", early), (b"\n", 0), (b" ", early)):
        if (cut := window.rfind(separator, max(earliest, indentation))) > 0:
            return cut + len(separator)
    return len(window)


def _clip(edges: list[int], start: int, end: int) -> list[int]:
    low, high = bisect_right(edges, start), bisect_left(edges, end)
    return [start] * (low % 2) + edges[low:high] + [end] * (high % 2)
