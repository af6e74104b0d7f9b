"""Emacs's Org, line for line. Its keywords become properties, as Logseq writes them in Markdown."""

import re
from collections.abc import Iterator
from textwrap import dedent
from urllib.parse import quote

from fieldvault.core.text import decode
from fieldvault.pipeline.parse.formats.markup import fence_for, hashtags, literal

_HEADING = re.compile(r"(\*++) +(.*?)(?: ++:((?:[\w@#%-]++:)++))?")
_BLOCK = re.compile(r"#\+begin_(src|example|export)\b *+(\S*+).*", re.IGNORECASE)
_KEYWORD = re.compile(r"(?:#\+|:)([\w-]++)(?:\[\w*+\])?:(?: ++(.*))?")
_ITEM = re.compile(r"(?:[-+*]|\d++[.)]) ")
_INLINE = re.compile(
    r"""\[\[(?P<target>[^\[\]]++)\](?:\[(?P<label>[^\[\]]++)\])?\]
    | (?<![^\s({'"-])(?P<mark>[=~*])(?P<marked>\S(?:.{0,500}?\S)??)(?P=mark)(?![^\s.,;:!?)}'"-])""",
    re.VERBOSE,
)


def render(data: bytes) -> str:
    return "\n".join(_lines(decode(data).replace("\xa0", " ").split("\n")))


def _lines(lines: list[str]) -> Iterator[str]:
    index, list_margin = 0, None
    while index < len(lines):
        line, text = lines[index], lines[index].strip()
        index += 1
        margin = len(line) - len(line.lstrip())
        if block := _BLOCK.fullmatch(text):
            end = _block_end(lines, index, f"#+end_{block[1]}".lower())
            is_closed = end < len(lines) and not lines[end].startswith("*")
            code = [re.sub(r"^(\s*),(?=,*(?:\*|#\+))", r"\1", inner) for inner in lines[index:end]]
            if is_closed:
                fence = fence_for("\n".join(code))
                yield fence + (block[2] if block[2][:1].isalpha() else "")
                yield from dedent("\n".join(code)).split("\n") if code else ()
                yield fence
                index = end + 1
            else:
                yield from ["", *map(literal, code)]
                index = end
        elif not margin and (heading := _HEADING.fullmatch(text)):
            tags = hashtags((heading[3] or "").split(":"))
            yield f"{'#' * min(len(heading[1]) + 1, 6)} {_inline(heading[2])} {tags}".rstrip()
        elif _ITEM.match(text):  # Org indents at will, and Markdown would take that for code
            list_margin = margin if list_margin is None else min(list_margin, margin)
            yield " " * (margin - list_margin) + _inline(text.replace(" :: ", ": ", 1))
            continue
        else:
            yield _other(text)
        if text and (list_margin is None or margin <= list_margin or block):
            list_margin = None


def _block_end(lines: list[str], start: int, closing: str) -> int:
    """Return the index of the block's last line, or of the next heading if it is never closed."""
    for index in range(start, len(lines)):
        if lines[index].strip().lower() == closing or re.match(r"\*+ ", lines[index]):
            return index
    return len(lines)


def _other(text: str) -> str:
    if text == ":" or text.startswith(": "):
        return f"    {text[2:]}"
    if keyword := _KEYWORD.fullmatch(text):
        key, value = keyword[1].lower(), keyword[2]
        if value and key in ("filetags", "roam_tags"):
            key, value = "tags", ", ".join(value.replace(":", " ").split())
        elif value and key in ("title", "subtitle", "caption"):
            value = _inline(value)
        return f"{key}:: {value}" if value else ""
    if re.match(r"(?i)#\+(?:begin|end)_|# -\*-", text):
        return ""
    if re.fullmatch(r"\|[-+|]++", text):
        return text.replace("+", "|")
    return literal(_inline(text.removeprefix("# ")))


def _inline(text: str) -> str:
    return _INLINE.sub(_span, text)


def _span(found: re.Match[str]) -> str:
    if found["mark"] == "*":
        return f"**{found['marked']}**"
    if code := found["marked"]:
        return f"`` {code} ``" if "`" in code else f"`{code}`"
    target, label = found["target"].removeprefix("file:"), found["label"] or found["target"]
    if target.startswith("id:"):
        return label
    if not re.search(r"[/.:]", target):
        return f"[[#{target.lstrip('*#')}|{label.lstrip('*')}]]"
    return f"[{label}]({target if '://' in target else quote(target.partition('::')[0])})"
