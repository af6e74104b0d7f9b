"""Commands in inline code: alone on a line, or with only a description before or after."""

import re

from fieldvault.pipeline.parse.commands import purposes
from fieldvault.pipeline.parse.commands.pieces import Piece
from fieldvault.pipeline.parse.commands.prompts import find_prompts
from fieldvault.pipeline.parse.commands.recognise import Confidence, confidence, is_powershell
from fieldvault.pipeline.parse.commands.sessions import read_session
from fieldvault.pipeline.parse.markdown.outline import CodeSpan, Outline
from fieldvault.pipeline.parse.tables import Tables

MAX_DESCRIPTION_BYTES = 500

_LINE_MARKERS = re.compile(r"[\s>|]*(?:(?:[-*+]|\d+[.)]) +(?:\[[ x]\] )?)?")
_BREAKS = re.compile(r"</?br ?/?>")
_LABEL = re.compile(r"(?:bash|sh|shell|console|powershell) +(?=[$A-Za-z][\w-]* )")
_DESCRIPTION = re.compile(r"\s*(?:[-–—:#|]|[-=]>|→)\s+(.*)")


def read_entry(outline: Outline, span: CodeSpan, tables: Tables) -> tuple[Piece, str] | None:
    """The command and its purpose. Code in the middle of a sentence is only a mention."""
    line, text = outline.line_at(span.start), span.text.strip()
    start, end = outline.line_start(line), outline.line_start(line + 1)
    if span.start - start + end - span.end > MAX_DESCRIPTION_BYTES:
        return None
    margin = _BREAKS.sub("", outline.data[start : span.start].decode())
    before = _LINE_MARKERS.sub("", margin, count=1).strip()
    after = _BREAKS.sub("", outline.data[span.end : end].decode()).rstrip("| \t\n")
    if before == after == "**":
        before = after = ""
    is_fenced = outline.data.startswith(b"```", span.start)  # a block, typed on one line
    if is_fenced and (label := _LABEL.match(text)):
        text = text[label.end() :]
    least = Confidence.LIKELY
    if not before and not after:
        purpose = purposes.from_paragraphs(outline.data, span.lead)
        in_list = margin.strip("> \t")
        if (is_fenced or purpose.endswith(":")) and " " in text and not in_list:
            least = Confidence.POSSIBLE
    elif " " not in text:
        return None
    elif not before and (description := _DESCRIPTION.match(after)):
        purpose = purposes.from_markdown(description[1])
    elif before.endswith((":", "|", ":**", " -")) and after in ("", "."):
        purpose = purposes.from_markdown(before.rstrip("|-"))
    elif is_fenced:
        purpose, least = purposes.from_markdown(before), Confidence.CERTAIN
    else:
        return None

    if sure := [found for found in find_prompts(text) if not found.prompt.doubtful]:
        return next(((piece, purpose) for piece in read_session(text, sure, tables)), None)
    if confidence(text, tables) < least:
        return None
    return Piece(0, len(text), text, "powershell" if is_powershell(text) else "bash"), purpose
