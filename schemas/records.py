"""The one document model: what the parser returns, Parquet holds and a snapshot stores.

`start` and `end` are offsets into the UTF-8 bytes of `Document.text`. Lines count from 1 and are
those of the source file, for redaction keeps every line break.
"""

from typing import Literal, NamedTuple

Mode = Literal["unified", "legacy", "notes"]
WRITEUP_TYPES = ("box", "challenge", "sherlock")
JSON_FIELDS = {"front_matter"}  # redacted string by string, so that they stay JSON


class Reading(NamedTuple):
    """How the files under one source are read: all that a document inherits from its root."""

    mode: Mode = "unified"
    type_folder: str = ""  # `boxes`, `challenges` or `sherlocks`, if the root's own path has one
    redact: bool = True


class Section(NamedTuple):
    """A heading and the text up to the next heading of any level."""

    level: int  # 0 for the text before the first heading
    headings: list[str]  # from the outermost to its own; empty at level 0
    line: int  # of the heading
    start: int  # after the heading
    end: int


class Chunk(NamedTuple):
    section: int  # index into Document.sections
    line: int
    start: int
    end: int
    pasted: list[int]  # start, end, start, end... of the tool output in it: searched, not embedded


class Command(NamedTuple):
    section: int
    line: int
    start: int  # of its first line, prompt included
    text: str
    template: str
    purpose: str  # "" if the note gives none
    shell: str
    tools: list[str]  # canonical names; the first is the command's tool


class Script(NamedTuple):
    section: int
    line: int
    start: int
    code: str
    language: str
    purpose: str
    libraries: list[str]


class Link(NamedTuple):
    line: int
    start: int
    end: int
    kind: str  # `wiki`, `embed` or `markdown`
    target: str  # as written, without heading or label; percent-decoded for `markdown`
    heading: str  # what follows `#`, or ""


class Document(NamedTuple):
    path: str  # from the source root, with `/`
    sha256: str  # of the file's bytes
    mode: str
    type_folder: str
    redacted: bool
    text: str  # the whole file, redacted, with `\n` line ends and no byte-order mark
    body_start: int  # after the front matter
    title: str
    writeup_type: str
    challenge_type: str | None
    difficulty: str | None
    tags: list[str]  # as written, without `#`, front matter first
    techniques: list[str]  # canonical names
    front_matter: str  # JSON object; every scalar is text
    front_matter_error: str | None  # why it is not valid YAML
    aliases: list[str]
    status: str
    note_type: str | None
    summary: str | None
    date: str | None
    word_count: int
    sections: list[Section]
    chunks: list[Chunk]
    commands: list[Command]
    scripts: list[Script]
    links: list[Link]


def section_name(headings: list[str]) -> str:
    return headings[-1] if headings else "Introduction"
