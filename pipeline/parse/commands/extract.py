"""The commands and scripts of a whole note, each with its place and purpose."""

import re
import textwrap

from fieldvault.core.shell.templates import template_of
from fieldvault.pipeline.parse.commands import purposes
from fieldvault.pipeline.parse.commands.blocks import read_block, read_prose
from fieldvault.pipeline.parse.commands.inline import read_entry
from fieldvault.pipeline.parse.commands.pieces import Piece
from fieldvault.pipeline.parse.commands.scripts import libraries_of
from fieldvault.pipeline.parse.commands.tools import tool_name, tools_of
from fieldvault.pipeline.parse.markdown.outline import CodeBlock, Outline, Span
from fieldvault.pipeline.parse.tables import Tables
from fieldvault.schemas.records import Command, Script

BULK_BYTES = 500  # a shorter block with no prompt is an example that the author chose

# As a terminal log has them: the window's title before a prompt, and colours.
_ESCAPES = re.compile(
    r"^(?:\x1b\[\?2004h)?\x1b\][^\a\x1b\n]*+\a|\x1b(?:\[[\d;?]*+[A-Za-z]|\(B)", re.MULTILINE
)
_INLINE_DATA = re.compile(rb";base64,[\w+/=]{200,}")


class Code:
    """A note's commands and scripts, and the `pasted` rest of its code blocks: mostly output."""

    def __init__(self, outline: Outline, tables: Tables) -> None:
        self.commands: list[Command] = []
        self.scripts: list[Script] = []
        self.pasted: list[Span] = []
        self._outline = outline
        self._tables = tables
        for block in outline.code_blocks:
            self._add_block(block)
        for start, end in outline.prose():
            text = outline.data[start:end].decode()
            if pieces := read_prose(text, tables):
                self._add_pieces(pieces, text, outline.line_at(start), end, "")
            self.pasted += (data.span() for data in _INLINE_DATA.finditer(outline.data, start, end))
        taken = {command.line for command in self.commands}
        for span in outline.code_spans:
            line = outline.line_at(span.start)
            if line not in taken and (entry := read_entry(outline, span, tables)):
                self._add_command(line, *entry)
        self.commands.sort(key=lambda command: command.start)
        self.pasted.sort()

    def _add_block(self, block: CodeBlock) -> None:
        data = self._outline.data
        text = _ESCAPES.sub("", block.text) if "\x1b" in block.text else block.text
        pieces = read_block(text, block.label, self._tables)
        authored = []
        if pieces:
            purpose = purposes.from_paragraphs(data, block.lead)
            authored = self._add_pieces(pieces, text, block.line, block.end, purpose)
        if block.end - block.start > BULK_BYTES or any(piece.prompted for piece in pieces):
            start = max(block.start, self._outline.line_start(block.line))
            for authored_start, authored_end in (*authored, (block.end, block.end)):
                if data[start:authored_start].strip(b"`~> \n"):
                    self.pasted.append((start, authored_start))
                start = authored_end

    def _add_pieces(
        self, pieces: list[Piece], text: str, line: int, end: int, purpose: str
    ) -> list[Span]:
        """Record the pieces of `text`, which starts on `line`, and return the lines they fill."""
        outline, filled, seen = self._outline, [], set()
        previous, remark = Piece(0, 0, "", ""), ""
        final_line = outline.line_at(end - 1)  # `<br>` gives a text more lines than the file has
        for piece in pieces:
            line = min(line + text.count("\n", previous.start, piece.start), final_line)
            above = text[previous.end : piece.start]
            first_line = line
            last_line = min(line + text.count("\n", piece.start, piece.end - 1), final_line)
            if above != "\n":  # else the last comment heads this command too
                remark = purposes.from_comments(above)
                first_line -= bool(remark)
            filled.append((outline.line_start(first_line), outline.line_start(last_line + 1)))
            if piece.is_script:
                self._add_script(line, piece, purpose)
            elif piece.text not in seen:
                seen.add(piece.text)
                own_remark = purposes.from_trailing_comment(piece.text)
                self._add_command(line, piece, own_remark or remark or purpose)
            previous = piece
        return filled

    def _add_command(self, line: int, piece: Piece, purpose: str) -> None:
        text, tables = piece.text, self._tables
        tools = [tool_name(piece.program, tables)] if piece.program else tools_of(text, tables)
        start = self._outline.line_start(line)
        section = self._outline.section_at(start)
        self.commands.append(
            Command(section, line, start, text, template_of(text), purpose, piece.language, tools)
        )

    def _add_script(self, line: int, piece: Piece, purpose: str) -> None:
        code = textwrap.dedent(piece.text) if piece.text[0] in " \t" else piece.text
        libraries = libraries_of(code, piece.language)
        start = self._outline.line_start(line)
        section = self._outline.section_at(start)
        self.scripts.append(Script(section, line, start, code, piece.language, purpose, libraries))
