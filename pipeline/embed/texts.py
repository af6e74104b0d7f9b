"""What a snapshot's rows give the model to read."""

import json
from bisect import bisect
from collections.abc import Callable, Iterator
from functools import partial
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
from fieldvault.schemas.kinds import GROUP_STEP, KINDS, NO_CHUNK, OWNER, VECTOR_GROUPS, Kind
from fieldvault.serve.search.sentences import lines_of, sentences
from fieldvault.serve.snapshot import load_zstd

BLOCK_ROWS = 500  # outside notes, so that a new line of history replaces few vectors
RECENT_BLOCKS = 20  # of each such kind; the rest are the backlog
_FEW_COMMANDS = 3


class Text(NamedTuple):
    words: str
    command: int | None = None  # `text_key` of the command it quotes, by which it is forgotten

    @property
    def key(self) -> bytes:
        return sha256(self.words.encode()).digest()[:16]


class Group(NamedTuple):
    """One row of the `vectors` table: a note, or a block of rows of a kind outside notes."""

    number: int
    identity: str
    texts: Callable[[], Iterator[tuple[bytes, Text]]]  # each with its packed owner
    backlog: int = 0  # its rows, if it is too old to be waited for


def groups_of(db: apsw.Connection, catalogue: Callable[[], Catalogue]) -> Iterator[Group]:
    """Yield every group, the most recent of each sort first. Their texts are read on demand."""
    for name in VECTOR_GROUPS:
        yield from _blocks(db, KINDS[name], catalogue)
    decompressor = apsw.Connection(":memory:")
    load_zstd(decompressor)

    def texts(row: int, title: str) -> Iterator[tuple[bytes, Text]]:
        packed = db.execute("SELECT compressed FROM texts WHERE document = ?", (row,)).get
        text = decompressor.execute("SELECT zstd_decompress(?, 0)", (packed,)).get
        return _document_texts(db, row, title, text, catalogue())

    newest_first = "SELECT row, identity, title FROM documents ORDER BY date DESC, id"
    for row, identity, title in [*db.execute(newest_first)]:
        yield Group(row, identity, partial(texts, row, title))


def _blocks(db: apsw.Connection, kind: Kind, catalogue: Callable[[], Catalogue]) -> list[Group]:
    """Return a kind's blocks. A row's id derives from its text, so the ids identify a block."""

    def texts(block: int) -> Iterator[tuple[bytes, Text]]:
        labels = (kind.shown.get(key, "''") for key in ("title", "purpose", "role"))
        select = kind.select("t.row", str(kind.text), *labels)
        span = block * BLOCK_ROWS, (block + 1) * BLOCK_ROWS
        for row, text, title, purpose, role in db.execute(
            f"{select} WHERE t.row >= ? AND t.row < ?", span
        ):
            inputs = (
                passage_windows(title or "", "", sentences(text.encode()))
                if kind.reads_as == "prose" and role != "command"
                else [command_input(text, catalogue()), purpose_input(purpose or "", "")]
            )
            owner = _owner(kind.name, row, NO_CHUNK)
            yield from ((owner, Text(words, text_key(text))) for words in inputs if words)

    block = f"t.row / {BLOCK_ROWS}"
    newest_first = f"{kind.select(block)} ORDER BY {kind.order} LIMIT ?"
    latest = db.execute(newest_first, (RECENT_BLOCKS * BLOCK_ROWS,))
    recent = [*dict.fromkeys(number for (number,) in latest)][:RECENT_BLOCKS]
    checksum = f"sum(t.id % {2**40} * (t.row % {BLOCK_ROWS} + 1))"
    summaries = db.execute(f"{kind.select(block, 'count(*)', checksum)} GROUP BY 1 ORDER BY 1 DESC")
    return [
        Group(
            VECTOR_GROUPS[kind.name] - number * GROUP_STEP,
            digest(rows, total),
            partial(texts, number),
            backlog=0 if number in recent else rows,
        )
        for number, rows, total in summaries
    ]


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
