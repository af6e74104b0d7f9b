"""Markdown to a `Document`, as a pure function of the text."""

import json
from pathlib import PurePosixPath

from fieldvault.pipeline.parse.commands.extract import Code
from fieldvault.pipeline.parse.markdown import classify
from fieldvault.pipeline.parse.markdown.chunks import (
    NOTE_CHUNK_CHARACTERS,
    WRITEUP_CHUNK_CHARACTERS,
    cut_chunks,
)
from fieldvault.pipeline.parse.markdown.dates import find_date
from fieldvault.pipeline.parse.markdown.front_matter import (
    aliases_of,
    fields_of,
    read_front_matter,
    text_of,
)
from fieldvault.pipeline.parse.markdown.links import find_links
from fieldvault.pipeline.parse.markdown.outline import Outline
from fieldvault.pipeline.parse.markdown.tags import find_tags
from fieldvault.pipeline.parse.tables import Tables
from fieldvault.schemas.formats import code_label
from fieldvault.schemas.records import Document, Reading

MAX_LINES_ABOVE_TITLE = 10  # for badges, a banner and tags; blank lines do not count

_SPACE_OR_NOT = bytes(ord(" " if bytes([byte]).isspace() else "w") for byte in range(256))


def parse_document(path: str, text: str, sha256: str, reading: Reading, tables: Tables) -> Document:
    """Parse the text that a file's format rendered."""
    is_note = reading.mode == "notes"
    front_matter = read_front_matter("" if code_label(path) else text)
    written_fields = fields_of(text, front_matter)
    fields = {key.lower(): value for key, value in written_fields.items()}
    outline = Outline(text.encode(), len(text[: front_matter.end].encode()), code_label(path))
    code = Code(outline, tables)

    first_heading = _top_heading(outline, is_note)
    file = PurePosixPath(path)
    name = path.removesuffix(file.suffix) if is_note else file.stem
    name = name.replace("___", "/")  # as Logseq spells a namespace in a file's name
    title = " ".join((text_of(fields.get("title")) or first_heading or name).split())

    tags = find_tags(fields, outline, reading.mode)
    writeup_type, challenge_type = classify.writeup_type(path, tags, reading)

    limit = NOTE_CHUNK_CHARACTERS if is_note else WRITEUP_CHUNK_CHARACTERS
    document = Document(
        path=path,
        sha256=sha256,
        mode=reading.mode,
        type_folder=reading.type_folder,
        redacted=reading.redact,
        text=text,
        body_start=outline.body_start,
        title=title,
        writeup_type=writeup_type,
        challenge_type=challenge_type,
        difficulty=classify.difficulty(path, title, text_of(fields.get("difficulty")), reading),
        tags=tags,
        techniques=classify.techniques(tags, tables),
        front_matter=json.dumps(written_fields, ensure_ascii=False),
        front_matter_error=front_matter.error,
        aliases=aliases_of(fields),
        status=text_of(fields.get("status")) or "current",
        note_type=text_of(fields.get("type")),
        summary=text_of(fields.get("summary")) or text_of(fields.get("description")),
        date=find_date(fields, path),
        word_count=_count_words(outline.data[outline.body_start :]),
        sections=outline.sections,
        chunks=cut_chunks(outline, code.pasted, limit),
        commands=code.commands,
        scripts=code.scripts,
        links=find_links(outline),
    )
    if reading.mode == "unified" and classify.is_lab_writeup(document):
        written = {tag.lower() for tag in tags}
        automatic = dict.fromkeys((writeup_type, challenge_type))
        document.tags.extend(tag for tag in automatic if tag and tag not in written)
    return document


def _top_heading(outline: Outline, is_note: bool) -> str | None:
    """Return the heading that is the title. Further down a writeup, one is a step or is output."""
    section = next((section for section in outline.sections if section.level == 1), None)
    if section is None:
        return None
    start = outline.line_start(section.line)
    lines_above = sum(map(bool, outline.data[outline.body_start : start].split(b"\n")))
    is_underlined = outline.line_start(section.line + 1) < section.start
    is_title = is_note or lines_above <= (0 if is_underlined else MAX_LINES_ABOVE_TITLE)
    return section.headings[-1] if is_title else None


def _count_words(body: bytes) -> int:
    """`len(body.split())`, without making each word."""
    return (b" " + body).translate(_SPACE_OR_NOT).count(b" w")
