"""The commands and scripts of a whole note, each with its place and purpose."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from fieldvault.core.shell.templates import template_of
from fieldvault.core.terminal import ESCAPE_SEQUENCE
from fieldvault.pipeline.parse.commands import purposes
from fieldvault.pipeline.parse.commands.blocks import read_block, read_prose
from fieldvault.pipeline.parse.commands.inline import read_inline
from fieldvault.pipeline.parse.commands.pieces import Piece
from fieldvault.pipeline.parse.commands.recognise import Confidence, confidence
from fieldvault.pipeline.parse.commands.scripts import libraries_of
from fieldvault.pipeline.parse.markdown.outline import CodeBlock, Outline, Span
from fieldvault.pipeline.parse.tables import Tables
from fieldvault.schemas.records import Command, Script

BULK_BYTES = 500  # a shorter block with no prompt is an example that the author chose
MAX_HEIRS = 12  # commands that the prose about a block can explain
MAX_HEIRS_IN_SESSION = 3

# Looking around and moving about, which people do between the commands that they write of.
_FILLER = re.compile(
    r"""(?ix)(?: (?:\\?ls|l[la]?|dir|cd|pwd|id|whoami|getuid|hostname|exit|quit|logout|clear|cls
    |bg|fg|history|help|(?:show[ ])?options) (?:[ ][^;&|<>\n]*+)?+ (?:(?:;|&&)[ ]*+|$) )++"""
)

_INLINE_DATA = re.compile(rb";base64,[\w+/=]{200,}")


class _Site(NamedTuple):
    """Code that the note sets apart: a block, or a line or session among its prose."""

    start: int
    end: int
    line: int  # on which `text` starts
    text: str
    pieces: list[Piece]


class Code:
    """A note's commands and scripts, and the `pasted` rest of its code blocks: mostly output."""

    def __init__(self, outline: Outline, tables: Tables) -> None:
        self.commands: list[Command] = []
        self.scripts: list[Script] = []
        self.pasted: list[Span] = []
        self._outline = outline
        self._tables = tables
        blocks = [self._read_block(block) for block in outline.code_blocks]
        sites = [*blocks, *self._read_prose()]
        taken = {line for site in sites[len(blocks) :] for line, _ in self._lines(site)}
        described = []
        for span in outline.code_spans:
            span = span._replace(text=_with_plain_spaces(span.text))
            line = outline.line_at(span.start)
            if line not in taken and (found := read_inline(outline, span, tables)):
                if found[1] is None:
                    sites.append(_Site(*self._whole_lines(line, line), line, span.text, [found[0]]))
                else:
                    described.append((line, found[0], found[1]))

        sites.sort()
        self._surroundings = purposes.Surroundings(outline, [site[:2] for site in sites])
        authored = {site.start: self._add_site(site) for site in sites if site.pieces}
        for block in blocks:
            self._add_output(block, authored.get(block.start, []))
        # A sentence often quotes the command of a block beside it, which is stored once.
        seen = {(command.section, command.text) for command in self.commands}
        for line, piece, purpose in described:
            if (key := (outline.section_at(outline.line_start(line)), piece.text)) not in seen:
                seen.add(key)
                self._add_command(line, piece, self._tools(piece), purpose)
        self.commands.sort(key=lambda command: command.start)
        self.pasted.sort()

    def _read_block(self, block: CodeBlock) -> _Site:
        text = re.sub(ESCAPE_SEQUENCE, "", block.text) if "\x1b" in block.text else block.text
        text = _with_plain_spaces(text)
        pieces = read_block(text, block.label, self._tables)
        return _Site(block.start, block.end, block.line, text, pieces)

    def _read_prose(self) -> Iterator[_Site]:
        """Yield each command that was pasted with no fence, and each such session."""
        outline = self._outline
        for start, end in outline.prose():
            self.pasted += (data.span() for data in _INLINE_DATA.finditer(outline.data, start, end))
            text = _with_plain_spaces(outline.data[start:end].decode())
            site = _Site(start, end, outline.line_at(start), text, read_prose(text, self._tables))
            for index, (line, piece) in enumerate(self._lines(site)):
                if piece.prompted:  # and so are the rest, each with its output
                    start = max(start, outline.line_start(line))
                    yield site._replace(start=start, pieces=site.pieces[index:])
                    break
                alone = piece._replace(start=0, end=len(piece.text))
                yield _Site(*self._whole_lines(line, line), line, piece.text, [alone])

    def _lines(self, site: _Site) -> Iterator[tuple[int, Piece]]:
        line, position = site.line, 0
        for piece in site.pieces:
            line, position = line + site.text.count("\n", position, piece.start), piece.start
            # `<br>` gives a text more lines than the file has.
            yield min(line, self._outline.line_at(site.end - 1)), piece

    def _whole_lines(self, first: int, last: int) -> Span:
        return self._outline.line_start(first), self._outline.line_start(last + 1)

    def _add_site(self, site: _Site) -> list[Span]:
        """Record its commands and scripts, and return the lines that they fill."""
        filled, seen, done, comment, aside = [], set(), 0, "", ""
        final_line = self._outline.line_at(site.end - 1)
        self._surroundings.enter(site.start, site.end)
        for line, piece in self._lines(site):
            above, done = site.text[done : piece.start], piece.end
            if above != "\n":  # else the last comment heads this command too
                comment = purposes.from_comments(above)
                said = purposes.from_aside(above)
                aside = (
                    said if said and confidence(said, self._tables) < Confidence.CERTAIN else aside
                )
            last_line = min(line + site.text.count("\n", piece.start, piece.end - 1), final_line)
            filled.append(self._whole_lines(line - bool(comment and above != "\n"), last_line))
            if piece.is_script:
                self._add_script(line, piece, self._surroundings.purpose([], MAX_HEIRS, aside))
            elif piece.text not in seen:
                seen.add(piece.text)
                tools = self._tools(piece)
                own = purposes.from_trailing_comment(piece.text) or comment
                self._add_command(
                    line, piece, tools, own or self._purpose(site, piece, tools, aside)
                )
        return filled

    def _purpose(self, site: _Site, piece: Piece, tools: list[str], aside: str) -> str:
        room = MAX_HEIRS_IN_SESSION if piece.prompted else MAX_HEIRS
        if len(site.pieces) > 2 * MAX_HEIRS and not aside:  # a whole page, kept in one fence
            room = 1
        if _FILLER.fullmatch(piece.text) and (aside or not _is_subject(piece, site.pieces)):
            room = 0
        # `nmap` names a program wherever it stands, and `find` only as code.
        notable = (
            tools[0]
            if tools and not piece.program and self._tables.catalogue.is_notable(tools[0])
            else ""
        )
        names = [f"`{piece.text.lower()}`", *([f"`{tools[0]}`", notable] if room and tools else [])]
        return self._surroundings.purpose(list(filter(None, names)), room, aside)

    def _add_output(self, block: _Site, authored: list[Span]) -> None:
        if block.end - block.start > BULK_BYTES or any(piece.prompted for piece in block.pieces):
            start = max(block.start, self._outline.line_start(block.line))
            for authored_start, authored_end in (*authored, (block.end, block.end)):
                if self._outline.data[start:authored_start].strip(b"`~> \n"):
                    self.pasted.append((start, authored_start))
                start = authored_end

    def _tools(self, piece: Piece) -> list[str]:
        if piece.program:
            return [self._tables.catalogue.name_of(piece.program)]
        return self._tables.catalogue.tools_of(piece.text)

    def _add_command(self, line: int, piece: Piece, tools: list[str], purpose: str) -> None:
        text, start = piece.text, self._outline.line_start(line)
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


def _with_plain_spaces(text: str) -> str:
    """Copying from a web page turns spaces into U+00A0, at which no shell splits words."""
    return text.replace("\xa0", " ")


def _is_subject(filler: Piece, pieces: list[Piece]) -> bool:
    """Whether a block is about its `ls` or `id`, as in a cheat sheet, and does not just hold it."""
    signs = (len(pieces) == 1, not filler.prompted, " " in filler.text and filler.text[:3] != "cd ")
    return filler is pieces[0] and sum(signs) >= 2
