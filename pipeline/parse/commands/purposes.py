"""What a command is for, in its author's words. No purpose is better than a meaningless one."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator

from fieldvault.core.markdown.plain import plain_text
from fieldvault.core.shell.lexer import tokens
from fieldvault.pipeline.parse.markdown.outline import Outline, Span
from fieldvault.schemas.records import Section

MAX_CHARACTERS = 300
MAX_REACH_BYTES = 1500  # of prose on either side of a block
MAX_PARAGRAPHS = 3  # looked at above a block
MAX_BLOCKS = 4  # with no prose between them, which share the sentence above the first

_COMMENT = re.compile(r"[ \t]*(?:#+|::|(?i:rem)(?= )) ?(?=[^\W\d_])(.*)")
# A sentence that the author typed into a session, set off from the output by a blank line.
_ASIDE = re.compile(
    r"\n\n(?=[a-z]|.*(?:: ?\n|\b(?:I|[Ww]e|our|my|Let's|Now|Using) ))"
    r"([A-Za-z][a-z']++(?:,? [^\s=|<>-][^\s=|<>]*+)++) ?\n\n?(?:[┌╭].*\n)?\Z"
)
_PARAGRAPH_BREAK = re.compile(
    r"""\n[ \t>]*+(?: $ | (?=(?:[-*+•]|\d++[.)])[ ])
    | (?: \| | `{3} | ~{3} | [-=_*]{3,}+[ ]*+$ | ===[!+]*+[ ]" | /// | \[[^\]\n]++\]:[ ]
        | [\w-]++::[ ] | </?[A-Z]\w*+(?=.*>[ ]*$) | `++[^`\n]++`++[ ]*+$ ).*+ )""",
    re.VERBOSE | re.MULTILINE,
)
# The marks of lists, quotations, callouts and MkDocs' admonitions, whose titles stay.
_MARGIN = re.compile(
    r"""^[ \t>]*+(?:(?:[-*+•]|\d++[.)])[ ]++(?:\[[ x]\][ ])?)?
    (?:\[![\w-]++\][+-]? | (?:!!!|\?\?\?\+?|:::++)[ ]?[\w-]*+(?:[ ]"(.*)")?)?""",
    re.VERBOSE | re.MULTILINE,
)
_SENTENCE = re.compile(r"(?=\S)(?:`[^`]*+`|e\.g\.|i\.e\.|[^.!?。]|[.!?](?! |$))*+.?")
_WORD = re.compile(r"`[^`]*+`|([^\W\d_]{2,}+)(?![\w{]|\.\w|://)|\w\S*+")
# Words that only point at a block, or at nothing.
_EMPTY_WORDS = re.compile(
    r"""(?ix) an?|and|are|as|at|be|by|can|do|for|from|in|is|it|its|just|let|like|ll|my|no|now
    |of|on|or|our|so|that|the|then|these|this|those|to|was|we|will|with|you|your|above|below|again
    |also|here|next|first|finally|follow(?:ing|s)?|such|get|got|gives?|see|seen|shown?|shows|looks?
    |run|running|ran|use|used|using|try|type|execute|enter|simply|should|something|examples?
    |outputs?|results?|response|commands?|code|snippet|syntax|usage|sample|text|note|tip|hint|step
    |answers?|questions?|needed|solution|task|completed?|done|copy|bash|powershell|cmd|console
    |another|other|way|alternative(?:ly)?|option|method"""
)
_WINDOW_TITLE = re.compile(r"(?i)(?:\S+ ){0,2}(?:terminal|prompt|output|console):?")
_POINTS_BACK = re.compile(
    r"(?:This|That|These|It|Which|The (?:above|previous)|The (?:\S+ )?(?:command|flag|option)s?) "
)


class Surroundings:
    """Finds the prose that explains a block. `blocks` are all the code that a note sets apart."""

    def __init__(self, outline: Outline, blocks: list[Span]) -> None:
        self._outline = outline
        self._starts = [start for start, _ in blocks]
        self._ends = sorted(end for _, end in blocks)
        self._heirs: Counter[str] = Counter()
        self._read: dict[Span, list[str]] = {}

    def enter(self, start: int, end: int) -> None:
        """Move on to the next block. With no prose above it, it goes on from the one before."""
        since = self._gap_above(start)
        if since == self._section(start).start or self._paragraphs(since, start):
            self._heirs.clear()
        self._end = end
        self._lead, self._heading = self._above(start)
        if self._lead and _points_back(self._lead[0]) and _points_back(self._below()[0]):
            self._lead = []  # this author explains each block after it

    def purpose(self, names: list[str], room: int, aside: str) -> str:
        """Return the purpose of the block's next command or script.

        Prose that has one of its `names` is about it. Other prose explains only the first `room`
        that ask: a pasted session soon moves on to other things. An `aside` is the author's last
        remark within the block, which takes the place of the prose around it.
        """
        if aside:
            return self._inherited(aside, room)
        for paragraph in self._lead:
            if purpose := _mention(paragraph, names):
                return purpose
        for nearest in self._lead[:1]:
            if purpose := self._inherited(excerpt(nearest, len(nearest)), room):
                return purpose
        below, is_free = self._below()
        if (is_free or not below.endswith(":")) and (purpose := _mention(below, names)):
            return purpose
        if not self._lead and (_points_back(below) or (is_free and not self._heading)):
            return self._inherited(excerpt(below, 0), room)
        return self._inherited(self._heading, room)

    def _inherited(self, purpose: str, room: int) -> str:
        self._heirs[purpose] += bool(room)
        return purpose if 0 < self._heirs[purpose] <= room else ""

    def _section(self, offset: int) -> Section:
        return self._outline.sections[self._outline.section_at(offset)]

    def _gap_above(self, start: int) -> int:
        """Return where the prose above the block at `start` begins."""
        index = bisect_right(self._ends, start)
        return max(self._section(start).start, self._ends[index - 1] if index else 0)

    def _above(self, start: int) -> tuple[list[str], str]:
        """Return the paragraphs above, nearest first, or else the heading if it says something."""
        section = self._section(start)
        for _ in range(MAX_BLOCKS):
            since = self._gap_above(start)
            if paragraphs := self._paragraphs(since, start):
                return paragraphs[::-1][:MAX_PARAGRAPHS], ""
            if since == section.start:
                heading = "".join(section.headings[-1:])
                return [], heading if section.level > 1 and telling_words(heading) > 1 else ""
            start = self._starts[bisect_left(self._starts, since) - 1]
        return [], ""

    def _below(self) -> tuple[str, bool]:
        """Return the paragraph below, and whether it is free of any other block to introduce."""
        end, limit = self._end, self._section(self._end - 1).end
        index = bisect_left(self._starts, end)
        stop = min([limit, *self._starts[index : index + 1]])
        paragraphs = self._paragraphs(end, min(stop, end + MAX_REACH_BYTES))
        return "".join(paragraphs[:1]), stop == limit or len(paragraphs) > 1

    def _paragraphs(self, start: int, end: int) -> list[str]:
        if (start, end) not in self._read:
            written = self._outline.data[max(start, end - MAX_REACH_BYTES) : end]
            self._read[start, end] = list(paragraphs_of(written.decode(errors="ignore")))
        return self._read[start, end]


def _points_back(paragraph: str) -> bool:
    return bool(_POINTS_BACK.match(paragraph)) and not paragraph.endswith(":")


def _mention(paragraph: str, names: list[str]) -> str:
    """Return the part of a paragraph that has one of the names as a word, or ""."""
    lowered = paragraph.lower()
    for name in names:
        start = lowered.rfind(name)
        neighbours = lowered[start - 1 : start] + lowered[start + len(name) :][:1]
        if start >= 0 and not any(map(str.isalnum, neighbours)):
            return excerpt(paragraph, min(start, len(paragraph)))
    return ""


def paragraphs_of(markdown: str) -> Iterator[str]:
    """Yield each paragraph or list item that says something, as plain text."""
    for written in _PARAGRAPH_BREAK.split(f"\n{markdown}"):
        if written.strip() and (paragraph := from_markdown(written, None)):
            yield paragraph


def from_markdown(markdown: str, limit: int | None = MAX_CHARACTERS) -> str:
    text = plain_text(_MARGIN.sub(r"\1", markdown))[:limit].rstrip()
    return text if telling_words(text, 1) and not _WINDOW_TITLE.fullmatch(text) else ""


def telling_words(text: str, enough: int = 2) -> int:
    """Count the words that say something, up to `enough`. Code and file names are not words."""
    count = 0
    for word in _WORD.finditer(text):
        count += bool(word[1]) and not _EMPTY_WORDS.fullmatch(word[1])
        if count == enough:
            break
    return count


def sentence_at(paragraph: str, position: int) -> str:
    """Return the sentence there, with the one before it if it says nothing alone."""
    previous = ""
    for sentence in _SENTENCE.finditer(paragraph):
        if sentence.end() > position:
            text = sentence[0] if telling_words(sentence[0], 1) else f"{previous} {sentence[0]}"
            return text.strip()[:MAX_CHARACTERS].rstrip() if telling_words(text, 1) else ""
        previous = sentence[0]
    return ""


def excerpt(paragraph: str, position: int) -> str:
    """Return the sentence at `position` with as many of its neighbours as fit, later ones first."""
    if len(paragraph) <= MAX_CHARACTERS:
        return paragraph
    edges = [*(sentence.start() for sentence in _SENTENCE.finditer(paragraph)), len(paragraph) + 1]
    index = bisect_right(edges, position) - 1
    last = max(index + 1, bisect_right(edges, edges[index] + MAX_CHARACTERS + 1) - 1)
    first = min(index, bisect_left(edges, edges[last] - MAX_CHARACTERS - 1))
    return paragraph[edges[first] : edges[last]][:MAX_CHARACTERS].rstrip()


def from_comments(above: str) -> str:
    """Return the comment lines that end `above`, the text since the last command."""
    words: list[str] = []
    above = above[-2 * MAX_CHARACTERS : -1]
    while comment := _COMMENT.match(above, above.rfind("\n") + 1):
        words[:0] = comment[1].split()
        above = above.rpartition("\n")[0]
    return _if_telling(words)


def from_trailing_comment(command: str) -> str:
    if " # " not in command or "\n" in command:
        return ""
    *_, last = tokens(command)
    return _if_telling(last.text[1:].split()) if last.kind == "comment" else ""


def from_aside(above: str) -> str:
    """Return the sentence that ends `above`, the output of the last command, if it is a remark."""
    aside = _ASIDE.search(above[-2 * MAX_CHARACTERS :])
    return _if_telling(aside[1].split()) if aside else ""


def _if_telling(words: list[str]) -> str:
    text = " ".join(words)[:MAX_CHARACTERS]
    return text if telling_words(text, 1) else ""
