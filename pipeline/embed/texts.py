"""What a snapshot's rows give the model to read."""

import json
from bisect import bisect
from collections.abc import Callable, Iterator
from hashlib import sha256
from itertools import groupby
from typing import NamedTuple

import apsw

from fieldvault.core.ids import digest, text_key
from fieldvault.pipeline.embed.model_input import (
    command_input,
    passage_windows,
    purpose_input,
    script_input,
)
from fieldvault.schemas.catalogue import Catalogue
from fieldvault.schemas.kinds import KINDS, NO_CHUNK, OWNER, VECTOR_GROUPS
from fieldvault.serve.search.sentences import lines_of, sentences
from fieldvault.serve.snapshot import load_zstd

MAX_HISTORY_LINES = 10_000  # the most recent; older ones are found by keyword
_FEW_COMMANDS = 3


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


def groups_without_vectors(
    db: apsw.Connection, embedded: dict[int, str], catalogue: Callable[[], Catalogue]
) -> Iterator[Group]:
    """Yield the groups that `embedded`, each group's identity when last embedded, lacks."""
    decompressor = apsw.Connection(":memory:")
    load_zstd(decompressor)
    for row, identity, title in db.execute("SELECT row, identity, title FROM documents"):
        if embedded.get(row) != identity:
            packed = db.execute("SELECT compressed FROM texts WHERE document = ?", (row,)).get
            text = decompressor.execute("SELECT zstd_decompress(?, 0)", (packed,)).get
            yield Group(row, identity, list(_document_texts(db, row, title, text, catalogue())))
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
                    passage_windows(title or "", "", sentences(text.encode()))
                    if kind.reads_as == "prose"
                    else filter(
                        None, [command_input(text, catalogue()), purpose_input(purpose or "", "")]
                    )
                )
            ]
            yield Group(group, identity, texts)


def _owner(kind: str, row: int, chunk: int) -> bytes:
    return OWNER.pack([*KINDS].index(kind), row, chunk)


def _document_texts(
    db: apsw.Connection, document: int, title: str, text: bytes, catalogue: Catalogue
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
    code = db.execute(
        "SELECT 'command', row, line, start, text, purpose, '' FROM commands WHERE document = ?1"
        " UNION ALL SELECT 'script', row, line, start, text, purpose, language FROM scripts"
        " WHERE document = ?1 ORDER BY start, 1, row",
        (document,),
    )
    inside = {place: [*rows] for place, rows in groupby(code, lambda row: bisect(starts, row[3]))}
    for place, rows in inside.items():
        chunk, *_, heading = chunks[place - 1] if place else (NO_CHUNK, "")
        # Over a few commands, a heading says what they are for.
        label = (
            heading if len(rows) <= _FEW_COMMANDS and " " in heading and heading != title else ""
        )
        for kind, row, _, _, written, purpose, language in rows:
            owner = _owner(kind, row, chunk)
            if kind == "script":
                yield owner, Text(script_input(written, language, purpose))
                continue
            yield owner, Text(command_input(written, catalogue), text_key(written))
            if words := purpose_input(purpose, label):
                yield owner, Text(words)
    lines = lines_of((row[2], row[4]) for rows in inside.values() for row in rows)
    for row, line, start, end, pasted, heading in chunks:
        passage = sentences(text[start:end], [at - start for at in json.loads(pasted)], lines, line)
        for window in passage_windows(title, heading, passage):
            yield _owner("passage", row, row), Text(window)
