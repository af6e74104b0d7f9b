"""The blanks in a command, and filling them."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from fieldvault.core.shell.lexer import left_open
from fieldvault.guard.detect import MASK_PATTERN
from fieldvault.serve.picker.quoting import quoted

MAX_CHARACTERS = 8192  # a longer command goes to the prompt as it was written
MAX_BLANKS = 12  # further ones stay as they were written

_BRACED = r"(?<![$%])\{[A-Z][A-Z0-9_]+\}"
# `<host>`, `<backup.tar>`, `<path/to/key>`, `<target ip>`, and `<port=8080>` with its default.
_ANGLED = r"(?<![<?])(?<!\?P)<[^\W\d][\w./-]*+(?: [\w.-]++){0,3}(?:=[^<>\s]++)?>"
_PLACEHOLDER = re.compile(f"{MASK_PATTERN.pattern}|{_BRACED}|{_ANGLED}")
_HTML = re.compile(r"<(?:[abip]|br|div|em|h\d|hr|html|iframe|img|pre|script|span|svg)[ />]", re.I)
_SAME_EVERYWHERE = re.compile(r"127\.0\.0\.1|0\.0\.0\.0|255(?:\.\d+){3}")
_FOR_THE_SHELL = re.compile(r"\$\w+\Z|~/")  # typed in order to be expanded
_TAKEN_OUT = re.compile(r"(\{(?:TARGET_IP|IP|TARGET|DOMAIN|PORT|USER|FILE)\})")


class Blank(NamedTuple):
    label: str  # `TARGET_IP`, and `TARGET_IP 2` for a second address in one command
    original: str | None  # or a placeholder's default; None for a mask, or with no default
    spans: list[tuple[int, int]]  # in the command's text
    is_mask: bool = False


def blanks_of(text: str, template: str) -> list[Blank]:
    """Return the blanks in order. A repeated value is one blank, but each mask is its own."""
    if len(text) > MAX_CHARACTERS:
        return []
    blanks: dict[object, Blank] = {}
    seen: Counter[str] = Counter()
    for span, name in sorted((_taken_out(text, template) | _written(text)).items()):
        value = text[slice(*span)]
        is_mask = bool(MASK_PATTERN.fullmatch(value))
        key = span if is_mask else (name, value)
        if key not in blanks:
            seen[name] += 1
            label = name if seen[name] == 1 else f"{name} {seen[name]}"
            blanks[key] = Blank(label, _original(value), [], is_mask)
        blanks[key].spans.append(span)
    return list(blanks.values())[:MAX_BLANKS]


def _original(written: str) -> str | None:
    return (written[:-1].partition("=")[2] or None) if written[0] in "{<" else written


def _taken_out(text: str, template: str) -> dict[tuple[int, int], str]:
    """Return the places where the template has a name for what the text spells out."""
    pieces = _TAKEN_OUT.split(template)
    pattern = "".join(
        rf"({re.escape(piece)}|[\w.-]+)" if index % 2 else re.escape(piece)
        for index, piece in enumerate(pieces)
    )
    aligned = re.fullmatch(pattern, text)
    names = enumerate(pieces[1::2], 1)
    return {
        aligned.span(group): name[1:-1]
        for group, name in names
        if aligned and not _SAME_EVERYWHERE.fullmatch(aligned[group])
    }


def _written(text: str) -> dict[tuple[int, int], str]:
    def is_markup(found: re.Match[str]) -> bool:
        is_quoted = left_open(text[: found.start()]) in ("'", '"')
        is_closed = f"</{found[0][1:-1].split()[0]}>" in text
        return is_closed or (is_quoted and bool(_HTML.match(found[0])))

    return {
        found.span(): re.sub(r"\W", "_", found[0][1:-1].partition("=")[0]).upper()
        for found in _PLACEHOLDER.finditer(text)
        if not is_markup(found)
    }


def filled(text: str, blanks: list[Blank], answers: Mapping[str, str], *, quote: bool) -> str:
    """Return the command with its answers put in. A blank without one stays as it is."""
    places = sorted((span, blank) for blank in blanks for span in blank.spans)
    for (start, end), blank in reversed(places):
        if value := answers.get(blank.label):
            if quote:
                live = None if blank.is_mask else _FOR_THE_SHELL.match(value)
                kept = live[0] if live else ""
                value = kept + quoted(value.removeprefix(kept), text[:start])
            text = text[:start] + value + text[end:]
    return text
