"""What a snapshot's rows give the model to read."""

import json
from bisect import bisect_right
from collections.abc import Iterator
from hashlib import sha256
from itertools import pairwise
from typing import NamedTuple

import apsw

from fieldvault.core.ids import digest, text_key
from fieldvault.pipeline.embed.model_input import command_input, passage_windows, script_input
from fieldvault.schemas.kinds import KINDS, NO_CHUNK, OWNER, VECTOR_GROUPS
from fieldvault.serve.snapshot import load_zstd

MAX_HISTORY_LINES = 10_000  # the most recent; older ones are found by keyword


class Text(NamedTuple):
    words: str
    command: int | None = None  # `text_key` of the command it quotes, by which it is forgotten

    @property
    def key(self) -> bytes:
        return sha256(self.words.encode()).digest()[:16]


class Group(NamedTuple):
    """One row of the `vectors` table, before it is embedded."""

    document: int
    identity: str
    texts: list[tuple[bytes, Text]]  # each with its packed owner


def groups_without_vectors(db: apsw.Connection, embedded: dict[int, str]) -> Iterator[Group]:
    """Yield the groups that `embedded`, each group's identity when last embedded, lacks."""
    decompressor = apsw.Connection(":memory:")
    load_zstd(decompressor)
    for row, identity, title in db.execute("SELECT row, identity, title FROM documents"):
        if embedded.get(row) != identity:
            packed = db.execute("SELECT compressed FROM texts WHERE document = ?", (row,)).get
            text = decompressor.execute("SELECT zstd_decompress(?, 0)", (packed,)).get
            yield Group(row, identity, list(_document_texts(db, row, title, text)))
    for name, group in VECTOR_GROUPS.items():
        kind = KINDS[name]
        labels = (kind.shown.get(key, "''") for key in ("title", "purpose"))
        select = kind.select("t.row", str(kind.text), *labels)
        recent = [*db.execute(f"{select} ORDER BY {kind.order} LIMIT ?", (MAX_HISTORY_LINES,))]
        identity = digest(*(part for row in recent for part in row))
        if embedded.get(group) != identity:
            texts = [
                (_owner(name, row, NO_CHUNK), Text(words, text_key(text)))
                for row, text, title, purpose in recent
                for words in (
                    passage_windows(title or "", "", text)
                    if kind.reads_as == "prose"
                    else [command_input(text, purpose or "")]
                )
            ]
            yield Group(group, identity, texts)


def _owner(kind: str, row: int, chunk: int) -> bytes:
    return OWNER.pack([*KINDS].index(kind), row, chunk)


def _document_texts(
    db: apsw.Connection, document: int, title: str, text: bytes
) -> Iterator[tuple[bytes, Text]]:
    """Yield a note's commands and scripts, and then as its passages the prose around them."""
    chunks = list(
        db.execute(
            "SELECT row, c.line, c.start, c.end, pasted, iif(level, name, '') FROM chunks AS c"
            " JOIN sections USING (document, section) WHERE document = ? ORDER BY position",
            (document,),
        )
    )
    starts = [chunk[2] for chunk in chunks]
    code_lines: set[int] = set()
    for kind, row, line, start, code, purpose, language in db.execute(
        "SELECT 'command', row, line, start, text, purpose, '' FROM commands WHERE document = ?1"
        " UNION ALL SELECT 'script', row, line, start, text, purpose, language FROM scripts"
        " WHERE document = ?1 ORDER BY start, 1, row",
        (document,),
    ):
        code_lines.update(range(line, line + code.count("\n") + 1))
        before = bisect_right(starts, start)
        owner = _owner(kind, row, chunks[before - 1][0] if before else NO_CHUNK)
        if kind == "command":
            yield owner, Text(command_input(code, purpose), text_key(code))
        else:
            yield owner, Text(script_input(code, language, purpose))
    for row, line, start, end, pasted, heading in chunks:
        lines = _without_output(text, start, end, json.loads(pasted)).split("\n")
        prose = [words for number, words in enumerate(lines, line) if number not in code_lines]
        for window in passage_windows(title, heading, "\n".join(prose)):
            yield _owner("passage", row, row), Text(window)


def _without_output(text: bytes, start: int, end: int, pasted: list[int]) -> str:
    """Drop pasted output but keep its line breaks, so that line numbers still hold."""
    edges = [start, *pasted, end]
    parts = [text[a:b] for a, b in pairwise(edges)]
    parts[1::2] = [b"\n" * output.count(b"\n") for output in parts[1::2]]
    return b"".join(parts).decode(errors="replace")
