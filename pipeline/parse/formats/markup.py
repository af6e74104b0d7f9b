"""Writing the Markdown that the other formats are rendered to."""

import re
from collections.abc import Iterable

from fieldvault.core.text import decode

# A heading or its underline, and what opens a block that no blank line ends.
_STRUCTURE = re.compile(
    r"^ {0,3}+(?=#{1,6}(?!\S)|```|~~~|[-=]++ *+$|<(?:[!?]|(?i:script|pre|style|textarea)\b))",
    re.MULTILINE,
)


def literal(text: str, escape: str = "\\") -> str:
    """Return plain text in which no line can start a section, or swallow the later ones."""
    return _STRUCTURE.sub(lambda margin: margin[0] + escape, text)


def fence_for(code: str) -> str:
    """Return a fence that nothing in `code` can close."""
    return "`" + max(re.findall("``+", code), key=len, default="``")


def fenced(code: str, label: str = "") -> str:
    """Return a code block, set off by blank lines, or nothing if there is no code."""
    fence, code = fence_for(code), code.strip("\n")
    return f"\n\n{fence}{''.join(label.split()[:1])}\n{code}\n{fence}\n\n" if code.strip() else ""


def heading(level: int, text: str) -> str:
    return f"\n\n{'#' * min(level, 6)} {' '.join(text.split())[:100]}\n\n"


def hashtags(tags: Iterable[str]) -> str:
    return " ".join(f"#{'-'.join(tag.split())}" for tag in tags if tag.strip())


def joined(parts: Iterable[str]) -> str:
    """Join blocks with one blank line between them, and with `\\n` line ends."""
    text = "\n\n".join(part.strip("\n") for part in parts if part.strip())
    return decode(text.encode(errors="replace")) + "\n"  # JSON can spell half a surrogate pair
