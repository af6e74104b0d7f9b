"""Private keys in armour: whole, cut short at either end, indented, or inside a string."""

import re

from fieldvault.guard.detect.findings import Span
from fieldvault.guard.detect.haystack import Haystack, Reading, regex

MAX_BLOCK_LENGTH = 32_768

_LABEL = r"(?:[A-Z0-9 ]{0,30}(?:PRIVATE|SECRET) KEY(?: BLOCK)?|OpenVPN Static key V1)"
_ARMOUR = regex(rf"(?:-{{2,5}} ?|\b)(BEGIN|END) {_LABEL}(?: ?-{{1,5}})?")
_ENCODED = regex(r"[A-Za-z0-9+/=]{16,}")
_BREAK = r"""(?:[\s>\#"',]|\\+[nr]|<br ?/?>|\+[ ]|\d{1,6}[\t→]|(?<=\n)-(?!-)){1,80}+"""
_OPEN_BODY = regex(
    rf"""(?x)(?:{_BREAK}(?:Proc-Type|DEK-Info|Version|Comment):[^\r\n\\]{{0,120}}+)*+
         (?:(?:{_BREAK})?[A-Za-z0-9+/=]{{20,}}+)++
         (?:(?:\r?\n[ \t]*|\\n)[A-Za-z0-9+/=]{{1,19}}+(?=[\r\n"'.]|\\n|\Z))?""",
)
_BODY_LINE = regex(r"[ \t>]*+([A-Za-z0-9+/=]++)\s*")


class KeyBlockReader:
    """Reads the key that a line of armour opens or closes."""

    lines = MAX_BLOCK_LENGTH

    def __init__(self, triggers: list[str]) -> None:
        self.triggers = triggers

    def read(self, haystack: Haystack, trigger: int, _: int) -> Reading:
        start, end = haystack.line_at(trigger)
        spans = (
            (_block if armour[1] == "BEGIN" else _tail)(haystack.text, armour)
            for armour in _ARMOUR.finditer(haystack.text, start, end)
        )
        return [span for span in spans if span], end


def _block(text: str, header: re.Match[str]) -> Span | None:
    """The key from `header` on. A header with no key under it is only a mention."""
    limit = header.end() + MAX_BLOCK_LENGTH
    following = _ARMOUR.search(text, header.end(), limit)
    if following and following[1] == "END":
        body = text[header.end() : following.start()]
        encoded = sum(map(len, _ENCODED.findall(body)))
        is_short = len(body) < 200 and re.search(r"[A-Z]{2}[A-Za-z0-9+/]{4}", body)
        if (
            is_short or (encoded and 3 * encoded > len("".join(body.split())))
        ) and "```" not in body:
            return header.start(), following.end()
    cut = _OPEN_BODY.match(text, header.end(), following.start() if following else limit)
    return (header.start(), cut.end()) if cut else None


def _tail(text: str, footer: re.Match[str]) -> Span | None:
    """The lines above a footer, as `tail` prints them."""
    floor = max(0, footer.start() - MAX_BLOCK_LENGTH)
    line_start = text.rfind("\n", max(0, footer.start() - 80), footer.start()) + 1
    start = None
    while line_start > floor:
        line_end, line_start = line_start, text.rfind("\n", floor, line_start - 1) + 1
        if not (line := _BODY_LINE.fullmatch(text, max(floor, line_start), line_end)):
            break
        if len(line[1]) >= 40:
            start = line.start(1)
        elif start is not None:
            break
    return None if start is None else (start, footer.end())
