"""A passage cut into sentences and lines, free of markup: what the model reads and a hit shows."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from fieldvault.core.markdown.plain import plain_text

WINDOW_CHARACTERS = 350  # a few sentences: a question recalls one remark, which more would dilute
_LONGEST = 300  # a sentence past this is cut, so that a snippet has room for two
# Patterns are compiled on first use, which an unchanged `vault index` never reaches.
# A fence, a rule or a table's border.
_RULE = r"[ \t>]*(?:`{3,}|~~~)[^`]*|[ \t|:]*[-=*_#|~+]{3,}[-=|:+ \t]*"
_LINK = r"(?<![\w\]])!?\[([^\[\]\n]*)\]\(([^()\s]*)\)"
_NOT_WORDS = r"""(?mx)
    ^(?:[┌└]─|[\w.-]+@[\w.-]+:\S*[$\#]).*  # a prompt whose command was too trivial to keep
    | \{[A-Z_]+_REDACTED\}
    | [!-~]{60,}                          # encoded data
    | [-=*_\#|~+]{3,} | `
"""
_BREAK = r"(?<=[.!?])(?<!\b\d\.)\s+|(?<=[。！？])\s*|\n\s*\n|\n(?=\s*(?:[-*+|]|\d+\.)\s)"
Role = Literal["prose", "code", "output"]


class Sentence(NamedTuple):
    """A sentence of prose, or one line of code or of pasted output."""

    line: int  # from the passage's first, which is 0
    text: str
    role: Role


def lines_of(code: Iterable[tuple[int, str]]) -> set[int]:
    """Return the numbers of the lines that these texts fill, given the line each starts on."""
    return {line + more for line, text in code for more in range(text.count("\n") + 1)}


def sentences(
    data: bytes, pasted: Sequence[int] = (), code_lines: Container[int] = (), first_line: int = 0
) -> list[Sentence]:
    """Cut a passage's UTF-8, in which `pasted` has the edges of output."""
    parts = [data[start:end] for start, end in pairwise([0, *pasted, len(data)])]
    parts[1::2] = [b"\n" * output.count(b"\n") for output in parts[1::2]]
    authored = b"".join(parts).decode(errors="replace").split("\n")
    lines = data.decode(errors="replace").split("\n")

    def role_of(number: int) -> Role:
        if first_line + number in code_lines:
            return "code"
        return "output" if lines[number] and not authored[number].strip() else "prose"

    found: list[Sentence] = []
    for role, run in groupby(range(len(lines)), role_of):
        numbers = [*run]
        if role == "prose":
            found += _prose(numbers[0], "\n".join(_plain(authored[number]) for number in numbers))
        else:
            found += (
                Sentence(number, piece, role)
                for number in numbers
                if not lines[number].lstrip().startswith(("```", "~~~"))
                for _, piece in _cut(lines[number].rstrip())
            )
    return found


def _plain(line: str) -> str:
    if not line or re.fullmatch(_RULE, line):
        return ""
    return line[: len(line) - len(line.lstrip())] + plain_text(line.replace("```", ""))


def _prose(line: int, text: str) -> Iterator[Sentence]:
    pieces = re.split(f"({_BREAK})", text)
    for sentence, gap in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        if any(map(str.isalnum, sentence)):
            for start, piece in _cut(sentence):
                lines_before = sentence.count("\n", 0, start + len(piece) - len(piece.lstrip()))
                yield Sentence(line + lines_before, piece.strip(), "prose")
        line += sentence.count("\n") + gap.count("\n")


def _cut(text: str) -> Iterator[tuple[int, str]]:
    """Yield pieces no longer than a sentence may be, with their offsets, cut between words."""
    start = 0
    while start < len(text):
        end = start + _LONGEST
        if end < len(text):
            gaps = (text.rfind(space, start + _LONGEST // 2, end) for space in "\n ")
            end = next((gap for gap in gaps if gap > 0), end)
        if text[start:end].strip():
            yield start, text[start:end]
        start = end


def spelt_out(line: str) -> str:
    """Return a line with its links and pictures as plain text, targets and all."""
    return re.sub(_LINK, r"\1 (\2)", line).strip()


def windows(passage: Sequence[Sentence]) -> list[dict[int, str]]:
    """Pack the prose into the texts that get a vector each: its words, by each sentence's place."""
    packed: list[dict[int, str]] = []
    room = 0
    for place, sentence in enumerate(passage):
        if sentence.role == "prose":
            words = " ".join(re.sub(_NOT_WORDS, " ", sentence.text).split())
            if any(map(str.isalpha, words)):
                if len(words) > room:
                    packed.append({})
                    room = WINDOW_CHARACTERS
                packed[-1][place] = words
                room -= len(words) + 1
    return packed
