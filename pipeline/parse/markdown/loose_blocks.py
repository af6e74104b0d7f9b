"""Code blocks that their author meant and CommonMark does not see.

These are fences typed carelessly, Hugo's and Jekyll's shortcodes, and HTML's `<pre>` and `<code>`.
"""

import html
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

LABEL = re.compile(r"[\w+#-]+")

_OPENING = re.compile(
    rb"""\n(?P<margin>[ \t>]*+(?:(?:[-*+]|\d{1,9}+[.)])[ ]++)?+)(?=[`~{<])(?:
      (?P<fence>`{3,}+(?!.*`)|~{3,}+)(?P<info>.*)
    | \{(?:\{[<%]|%-?)[ ]*+highlight[ ]++(?P<language>[^{}\n]{1,200}+)\}\}?
    | (?:<(?!pre\b|code\b)[a-z/][^<>\n]{0,200}+>[ ]*+){0,8}+
      (?P<tags><(?P<element>pre|code)\b[^<>\n]{0,500}+>(?:<code\b[^<>\n]{0,500}+>)?)
    )""",
    re.VERBOSE,
)
_CLOSING = {
    b"highlight": re.compile(rb"\{(?:\{[<%] *+/|%-? *+end) *+highlight *+-?[>%]\}\}?"),
    b"pre": re.compile(rb"</pre>"),
    b"code": re.compile(rb"</code>"),
}
_BACKTICKS = re.compile(rb"```(?<!````)`*+([^`\n]*+)$", re.MULTILINE)
_TILDES = re.compile(rb"~~~(?<!~~~~)~*+([ \t]*+)$", re.MULTILINE)
_COMMAND_AS_LABEL = re.compile(rb" ?(?:\$ |[\w.-]++@|[\w./-]++(?: [a-z]++){0,2} --?\w)")
_ONLY_TAGS = re.compile(rb"(?:[ \t]*+<[^<>\n]*+>)*+[ \t]*+$", re.MULTILINE)
_LANGUAGE_CLASS = re.compile(r"lang(?:uage)?-([\w+#-]+)")
# By name, since `<target>` is more often a placeholder than a tag.
_STYLING = re.compile(
    r"</?(?:a|b|i|u|p|em|div|kbd|code|font|mark|samp|span|strong)(?: [^<>\n]*+)?>|<br ?/?>(?=\n)"
)
_BREAK = re.compile(r"<br ?/?>")


class LooseBlock(NamedTuple):
    start: int
    end: int
    label: str
    text: str  # its first line is the one on which the block opens


class LooseBlocks:
    """Ordinary fences are followed too, since what stands in one is not markup."""

    def __init__(self, body: bytes) -> None:
        self._body = b"\n" + body
        self._never_closed: set[bytes] = set()

    def __iter__(self) -> Iterator[LooseBlock]:
        position = 0
        while opening := _OPENING.search(self._body, position):
            position, label, text = (self._fence if opening["fence"] else self._element)(opening)
            if text is not None:
                margin = re.sub(r"[^>\t]", " ", opening["margin"].decode())
                text = text.replace(f"\n{margin}", "\n")
                yield LooseBlock(opening.end("margin") - 1, position - 1, label.lower(), text)

    def _fence(self, opening: re.Match[bytes]) -> tuple[int, str, str | None]:
        """Where it ends, its label, and its text unless CommonMark will read it rightly."""
        body, fence, info = self._body, opening["fence"], opening["info"]
        marks = _BACKTICKS if b"`" in fence else _TILDES
        # One byte is found many times faster than a pattern, and blocks of output are long.
        for closing in marks.finditer(body, max(body.find(fence[0], opening.end()), opening.end())):
            if closing[1].strip() or not closing[0].startswith(fence):
                continue
            before = body[body.rfind(b"\n", 0, closing.start()) + 1 : closing.start()]
            is_stray = before.strip(b" \t>") or len(before) > len(opening["margin"]) + 3
            if not is_stray or (fence not in before and closing.end() in self._possible_ends):
                break
        else:
            return len(body), "", None
        if _COMMAND_AS_LABEL.match(info):
            return closing.end(), "", body[opening.end("fence") : closing.start()].decode()
        if not is_stray and not self._is_under_html(opening.start()):
            return closing.end(), "", None
        return closing.end(), _label(info), body[opening.end() : closing.start()].decode()

    def _element(self, opening: re.Match[bytes]) -> tuple[int, str, str | None]:
        name = opening["element"] or b"highlight"
        closing = name not in self._never_closed and _CLOSING[name].search(
            self._body, opening.end()
        )
        if not closing:
            self._never_closed.add(name)
            return opening.end(), "", None
        source = self._body[opening.end() : closing.start()].decode()
        if opening["language"]:
            return closing.end(), _label(opening["language"]), source
        if name == b"code" and not _ONLY_TAGS.match(self._body, closing.end()):
            return closing.end(), "", None  # it only begins a sentence
        label = _LANGUAGE_CLASS.search(opening["tags"].decode())
        text = html.unescape(_BREAK.sub("\n", _STYLING.sub("", source)))
        return closing.end(), label[1] if label else "", text.replace("\xa0", " ")

    def _is_under_html(self, line_break: int) -> bool:
        """With no blank line under a tag, a fence would be part of the tag's HTML block."""
        above = self._body[self._body.rfind(b"\n", 0, line_break) + 1 : line_break].strip()
        return above.startswith(b"<") and above.endswith(b">")

    @cached_property
    def _possible_ends(self) -> set[int]:
        """Backticks glued to a line close a block only if the fences after them pair up."""
        ends, paired = set(), True
        for mark in reversed(list(_BACKTICKS.finditer(self._body))):
            before = self._body[self._body.rfind(b"\n", 0, mark.start()) + 1 : mark.start()]
            if b"```" in before:  # inline code
                continue
            if not mark[1].strip():
                if paired:
                    ends.add(mark.end())
                paired = not paired
            elif not before.strip(b" \t>"):  # a label, so this one opens
                paired = True
        return ends


def _label(written: bytes) -> str:
    label = LABEL.search(written.decode())
    return label[0] if label else ""
