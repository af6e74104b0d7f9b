"""What a command is for, in its author's words."""

import re

from fieldvault.pipeline.parse.markdown.outline import Span, plain_text

MAX_PURPOSE_CHARACTERS = 300

_REMARK = re.compile(r"[ \t]*(?:#+|::|(?i:rem)(?= )) ?(?=[^\W\d_])(.*)")
# A callout's kind, the marks of a quotation, and the cheat sheet entries above this one.
_NOT_DESCRIPTION = re.compile(
    r"\A(?s:.*)^[ >]*`[^`\n]+` *$|\A\[![\w-]+\][+-]?|^[ >]+", re.MULTILINE
)
_WORD = re.compile(r"\w")


def from_paragraphs(data: bytes, lead: list[Span]) -> str:
    """The nearest paragraph that has words; a screenshot often stands in between."""
    for start, end in reversed(lead):
        written = data[start : min(end, start + 4 * MAX_PURPOSE_CHARACTERS)].decode(errors="ignore")
        if "\n" in written or written.startswith(("`", "[!")):
            written = _NOT_DESCRIPTION.sub("", written)
        if _WORD.search(purpose := from_markdown(written)):
            return purpose
    return ""


def from_comments(above: str) -> str:
    """The comment lines that end `above`, the text since the last command."""
    remarks: list[str] = []
    above = above[-2 * MAX_PURPOSE_CHARACTERS : -1]
    while remark := _REMARK.match(above, above.rfind("\n") + 1):
        remarks[:0] = remark[1].split()
        above = above.rpartition("\n")[0]
    return " ".join(remarks)[:MAX_PURPOSE_CHARACTERS]


def from_trailing_comment(command: str) -> str:
    code, mark, remark = command.rpartition(" # ")
    if not mark or "\n" in command or code.count("'") % 2 or code.count('"') % 2:
        return ""
    return " ".join(remark.split())[:MAX_PURPOSE_CHARACTERS]


def from_markdown(markdown: str) -> str:
    return plain_text(markdown)[:MAX_PURPOSE_CHARACTERS].rstrip()
