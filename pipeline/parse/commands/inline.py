"""Commands in inline code: alone on a line, beside a description, or inside a sentence."""

import re

from fieldvault.core.shell.lexer import Nesting
from fieldvault.pipeline.parse.commands import purposes
from fieldvault.pipeline.parse.commands.pieces import Piece
from fieldvault.pipeline.parse.commands.prompts import find_prompts
from fieldvault.pipeline.parse.commands.recognise import (
    Confidence,
    confidence,
    is_known,
    is_powershell,
)
from fieldvault.pipeline.parse.commands.sessions import read_session
from fieldvault.pipeline.parse.markdown.outline import CodeSpan, Outline
from fieldvault.pipeline.parse.tables import Tables

MAX_DESCRIPTION_BYTES = 500  # on either side of the code

_LINE_MARKERS = re.compile(r"[\s>|]*(?:(?:[-*+]|\d+[.)]) +(?:\[[ x]\] )?)?")
_BREAKS = re.compile(r"</?br ?/?>")
_LABEL = re.compile(r"(?:bash|sh|shell|console|powershell) +(?=[$A-Za-z][\w-]* )")
_DESCRIPTION = re.compile(r"\s*(?:[-–—:#|]|[-=]>|→)\s+(.*)")
_INTRODUCED = re.compile(rb":\**+(?:\s|<br ?/?>|>)*+\Z")
_RUN_VERB = re.compile(
    r"(?i)\b(?:r[au]n|running|typed?|typing|execut\w+|command|try|do|issued?):? $"
)
# `docker pull` and `tail -n` name what a program can do, unless the sentence says to run them.
_NAME = re.compile(r"(?:sudo )?\S+(?: [a-z]++)?(?: [-+][\w-]++)?")
_TO_DO = re.compile(r" to [a-z]")
_CUT_SHORT = re.compile(r"[^`]*``")  # by backticks within the command
_HERE = "`\0`"  # stands for the code while its sentence is found


def read_inline(
    outline: Outline, span: CodeSpan, tables: Tables
) -> tuple[Piece, str | None] | None:
    """Return the command and its purpose, which is None if it stands alone like a block."""
    line, text = outline.line_at(span.start), span.text.strip()
    start = max(outline.line_start(line), span.start - MAX_DESCRIPTION_BYTES)
    end = min(
        outline.line_start(outline.line_at(span.end - 1) + 1), span.end + MAX_DESCRIPTION_BYTES
    )
    margin = _BREAKS.sub("", _decoded(outline, start, span.start))
    before = _LINE_MARKERS.sub("", margin, count=1).strip()
    after = _BREAKS.sub("", _decoded(outline, span.end, end)).rstrip("| \t\n")
    is_fenced = outline.data.startswith(b"```", span.start)  # a block, typed on one line
    if is_fenced and (label := _LABEL.match(text)):
        text = text[label.end() :]
    least, purpose = Confidence.LIKELY, None
    if before == after and before in ("", "**"):
        above = outline.data[max(0, start - MAX_DESCRIPTION_BYTES) : start]
        if (is_fenced or _INTRODUCED.search(above)) and " " in text and not margin.strip("> \t"):
            least = Confidence.POSSIBLE
    elif " " not in text:
        return None
    elif not before and (description := _DESCRIPTION.match(after)):
        purpose = purposes.from_markdown(description[1])
    elif before.endswith(("|", " -")) and after in ("", "."):
        purpose = purposes.from_markdown(before.rstrip("|-"))
    elif (before.endswith((":", ":**")) and after in ("", ".")) or _is_whole(
        text, margin, after, tables
    ):
        purpose = ""
    else:
        return None

    if sure := [found for found in find_prompts(text) if not found.prompt.doubtful]:
        piece = next(read_session(text, sure, tables), None)
    elif confidence(text, tables) >= least:
        piece = Piece(0, len(text), text, "powershell" if is_powershell(text) else "bash")
    else:
        return None
    return piece and (piece, _sentence(outline, span) if purpose == "" else purpose)


def _is_whole(text: str, before: str, after: str, tables: Tables) -> bool:
    """Whether code inside a sentence is a command that could be run, and no mere name or part."""
    text = text.removeprefix("$ ")
    if (
        not (verdict := confidence(text, tables))
        or text.endswith(("...", "…", ":"))
        or _CUT_SHORT.match(after)
    ):
        return False
    nesting = Nesting("powershell" if is_powershell(text) else "bash")
    nesting.read(text)
    if nesting.is_open or nesting.joined:
        return False
    is_run = _RUN_VERB.search(before) or (" -" in text and _TO_DO.match(after))
    if _NAME.fullmatch(text) and not is_run:
        return False
    program = text.partition(" ")[0]
    if is_known(program, tables) or is_powershell(text) or program.startswith(("./", ".\\")):
        return verdict >= Confidence.LIKELY and (program.islower() or verdict == Confidence.CERTAIN)
    return program[0].islower() and verdict >= (Confidence.LIKELY if is_run else Confidence.CERTAIN)


def _sentence(outline: Outline, span: CodeSpan) -> str:
    """Return the sentence that holds the code. A long command is left out of it, to leave room."""
    section = outline.sections[outline.section_at(span.start)]
    start = max(section.start, span.start - MAX_DESCRIPTION_BYTES)
    end = min(section.end, span.end + MAX_DESCRIPTION_BYTES)
    around = _decoded(outline, start, span.start) + _HERE + _decoded(outline, span.end, end)
    line = next(line for line in around.split("\n") if _HERE in line)
    is_row = line.lstrip().startswith("|")
    for paragraph in purposes.paragraphs_of(line.strip("| ") if is_row else around):
        if _HERE in paragraph:
            sentence = purposes.sentence_at(paragraph, paragraph.index(_HERE))
            whole = sentence.replace(_HERE, f"`{span.text.strip()}`")
            if re.search(rf": ?{_HERE}\.?$", sentence) or len(whole) > purposes.MAX_CHARACTERS:
                return " ".join(re.sub(rf"{_HERE}(?:\.$)?", "", sentence).split())
            return whole if "\0" not in whole else whole.rstrip("`\0 ")
    return ""


def _decoded(outline: Outline, start: int, end: int) -> str:
    return outline.data[start:end].decode(errors="ignore")
