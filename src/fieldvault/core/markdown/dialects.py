"""Respells a note as CommonMark of the same length, so that every offset and line still holds.

Containers become what `containers` says. Code blocks that their author meant and CommonMark does
not see are taken out and replaced by a rule. These are fences typed carelessly, Hugo's and
Jekyll's shortcodes, and HTML's `<pre>` and `<code>`.
"""

import html
import re
from functools import cached_property
from typing import NamedTuple

from fieldvault.core.markdown import containers

_LABEL = re.compile(r"(?:\s*\{(?:source)?code(?:-block|-cell)?\})?[^\w+#-]*+([\w+#-]+)")
_OPENING = re.compile(
    rb"""\n(?P<margin>[ \t>]*+(?:(?:[-*+]|\d{1,9}+[.)])[ ]++)?+)(?=[`~{<!?=:/\#])(?:
      (?P<fence>`{3,}+(?!.*`)|~{3,}+)(?P<info>.*)
    | (?P<container>CONTAINER) | (?P<heading>HEADING)
    | \{(?:\{[<%]|%-?)[ ]*+highlight[ ]++(?P<language>[^{}\n]{1,200}+)\}\}?
    | (?:<(?!pre\b|code\b)[a-z/][^<>\n]{0,200}+>[ ]*+){0,8}+
      (?P<tags><(?P<element>pre|code)\b[^<>\n]{0,500}+>(?:<code\b[^<>\n]{0,500}+>)?)
    )""".replace(b"CONTAINER", containers.CONTAINER_LINE).replace(
        b"HEADING", containers.HEADING_OF_BULLETS
    ),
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


class CommonMark:
    """A note's `body` as `text` for a CommonMark parser, with what was taken out of it.

    The parser reports a rule, perhaps in a list item, at the start of each block and marker.
    """

    def __init__(self, body: bytes) -> None:
        self.blocks: list[LooseBlock] = []
        self.markers: list[containers.Marker] = []
        # A Mac types U+00A0 after `#` if Option is still down. Two spaces keep every offset.
        self._body = b"\n" + body.replace(b"#\xc2\xa0", b"#  ")
        self._text = bytearray(self._body)
        self._never_closed: set[bytes] = set()
        self._open_fences: list[bytes] = []  # of containers
        position = 0
        while opening := _OPENING.search(self._body, position):
            position = self._read(opening)
        self.text = self._text[1:].decode()

    def code(self, start: int, end: int, reported: str) -> str:
        """Return the text of an indented block, in which markup is only quoted, as it was."""
        written = self._body[start + 1 : end + 1]
        if written == self._text[start + 1 : end + 1]:
            return reported
        return (
            self._body[self._body.rfind(b"\n", 0, start + 1) + 1 : start + 1] + written
        ).decode()

    def _read(self, opening: re.Match[bytes]) -> int:
        """Respell what opens here, and return where to go on. Fences hold no markup."""
        start, end = opening.end("margin"), opening.end()
        if opening["heading"]:
            bullets = b"" if opening["margin"] else containers.outdented(self._body, end)
            self._text[end : end + len(bullets)] = bullets
        elif opening["container"] or self._is_container_fence(opening):
            marker = containers.marker(self._body[start:end], start)
            self._text[start:end] = containers.respelt(marker, opening["margin"], self._body)
            self.markers.append(marker._replace(start=start - 1, end=end - 1))
        else:
            end, label, text = (self._fence if opening["fence"] else self._element)(opening)
            if text is not None:
                margin = re.sub(r"[^>\t]", " ", opening["margin"].decode())
                text = text.replace(f"\n{margin}", "\n")
                self._text[start:end] = b"_" * (end - start)
                self.blocks.append(LooseBlock(start - 1, end - 1, label.lower(), text))
        return end

    def _is_container_fence(self, opening: re.Match[bytes]) -> bool:
        fence, info, fences = opening["fence"], opening["info"], self._open_fences
        if fence and containers.CONTAINER_LABEL.match(info):
            fences.append(fence)
            return True
        return bool(
            fence and fences and not info.strip() and fence.startswith(fences[-1]) and fences.pop()
        )

    def _fence(self, opening: re.Match[bytes]) -> tuple[int, str, str | None]:
        """Return where it ends, its label, and its text unless CommonMark will read it rightly."""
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
        return (
            closing.end(),
            label_of(info.decode()),
            body[opening.end() : closing.start()].decode(),
        )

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
            return closing.end(), label_of(opening["language"].decode()), source
        if name == b"code" and not _ONLY_TAGS.match(self._body, closing.end()):
            return closing.end(), "", None  # it only begins a sentence
        label = _LANGUAGE_CLASS.search(opening["tags"].decode())
        text = html.unescape(_BREAK.sub("\n", _STYLING.sub("", source)))
        return closing.end(), label[1] if label else "", text

    def _is_under_html(self, line_break: int) -> bool:
        """Whether a fence is right under a tag, which would make it part of an HTML block."""
        above = self._text[self._body.rfind(b"\n", 0, line_break) + 1 : line_break].strip()
        return above.startswith(b"<") and above.endswith(b">")

    @cached_property
    def _possible_ends(self) -> set[int]:
        """Where backticks glued to a line can close a block: the fences after them pair up."""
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


def label_of(info: str) -> str:
    """Return the language that a fence's first line names, as in `{code-block} bash`."""
    label = _LABEL.match(info.lower())
    return label[1] if label else ""
