"""Kept conversations into a candidate: those that changed as Parquet, then into SQLite."""

import json
import re
from collections.abc import Iterator
from itertools import chain, groupby, islice
from operator import itemgetter
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import apsw
import pyarrow
import pyarrow.parquet

from fieldvault.core.ids import public_id, text_key
from fieldvault.guard.detect import detector_for, rules_digest
from fieldvault.pipeline.parse.tables import tables_for
from fieldvault.pipeline.sources.conversations import kept
from fieldvault.pipeline.sources.conversations.following import Exclusions
from fieldvault.pipeline.sources.conversations.kept import Conversation, KeptTurn
from fieldvault.schemas.kinds.conversation import CONVERSATION, ROLES
from fieldvault.schemas.settings import Settings

PASSAGE_CHARACTERS = 600
_TITLE_CHARACTERS = 80
_PURPOSE_CHARACTERS = 200
_ROWS_AT_ONCE = 5_000
_BREAKS = (r"\n\s*\n", r"\n|(?<=[.!?]) |(?<=[。！？])", r"\s")  # the best first


class Row(NamedTuple):
    """A row of `turns`, less its number."""

    id: int
    conversation: int
    text_key: int
    turn: int
    line: int
    time: int
    role: str
    cwd: str | None
    exit_status: int | None
    duration_ms: int | None
    runner: str | None
    tool: str | None
    other_tools: str | None
    purpose: str | None
    label: str | None
    text: str


_ROWS = pyarrow.schema(
    (name, pyarrow.int64() if hint in (int, int | None) else pyarrow.string())
    for name, hint in Row.__annotations__.items()
)


def export(settings: Settings, base: apsw.Connection | None, file: Path) -> bool:
    """Write the rows of each conversation that the base lacks, and which of its own must go.

    Return True if none of the base's conversations stays, so that everything was written.
    """
    held = dict(base.execute("SELECT id, identity FROM conversations")) if base else {}
    maker = _RowMaker(settings)
    described: dict[int, tuple[Any, ...]] = {}
    unchanged = set()

    def changed_rows(conversations: kept.KeptConversations) -> Iterator[Row]:
        for conversation in conversations.conversations():
            identity = str(public_id(conversation.identity, *maker.exclusions.folders))
            if held.get(conversation.id) == identity:
                unchanged.add(conversation.id)
            elif conversation.project not in maker.exclusions:
                labels, rows = maker.rows(conversation, conversations.turns(conversation.id))
                described[conversation.id] = identity, conversation.client, *labels
                yield from rows

    with (
        kept.opened(settings.store) as conversations,
        pyarrow.parquet.ParquetWriter(file, _ROWS, compression="lz4") as writer,
    ):
        rows = changed_rows(conversations)
        while batch := [*islice(rows, _ROWS_AT_ONCE)]:
            writer.write_batch(pyarrow.record_batch([*zip(*batch, strict=True)], _ROWS))
        changes = {"removed": [*held.keys() - unchanged], "added": described}
        writer.add_key_value_metadata({"changes": json.dumps(changes)})
    return not unchanged


def load(db: apsw.Connection, settings: Settings, file: Path) -> None:
    """Apply the changes that `export` wrote."""
    parquet = pyarrow.parquet.ParquetFile(file)
    changes = json.loads(parquet.metadata.metadata[b"changes"])
    span = "t.row BETWEEN :first AND :last"
    for id_ in changes["removed"]:
        gone = "DELETE FROM conversations WHERE id = ? RETURNING first_row, last_row"
        for first, last in db.execute(gone, (id_,)).fetchall():
            indexed = CONVERSATION.index_rows(db, span, {"first": first, "last": last})
            db.executemany(
                "INSERT INTO turns_fts (turns_fts, rowid, text, context)"
                " VALUES ('delete', ?, ?, ?)",
                indexed,
            )
            db.execute("DELETE FROM turns WHERE row BETWEEN ? AND ?", (first, last))
    last = loaded = db.execute("SELECT coalesce(max(row), 0) FROM turns").get
    rows = (
        Row._make(row)
        for batch in parquet.iter_batches(_ROWS_AT_ONCE, use_threads=False)
        for row in zip(*batch.to_pydict().values(), strict=True)
    )
    for id_, own in groupby(rows, lambda row: row.conversation):
        first, shape, times = last + 1, bytearray(), set()
        while batch := [*islice(own, _ROWS_AT_ONCE)]:
            db.executemany(f"INSERT INTO turns VALUES (NULL{', ?' * len(Row._fields)})", batch)
            for row in batch:
                shape += bytes((ROLES.index(row.role), min(len(row.text.split()), 255)))
                times.add(row.time)
            last += len(batch)
        identity, *labels = changes["added"][str(id_)]
        started, ended = min(times - {0}, default=0), max(times)
        db.execute(
            "INSERT INTO conversations VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?)",
            (first, last, id_, identity, started, ended, *labels, bytes(shape)),
        )
    db.executemany(
        "INSERT INTO turns_fts (rowid, text, context) VALUES (?, ?, ?)",
        CONVERSATION.index_rows(db, span, {"first": loaded + 1, "last": last}),
    )


def kept_turns(db: apsw.Connection, conversation: int) -> Iterator[KeptTurn]:
    """Yield the kept turns that a snapshot's rows were made from."""
    rows = db.execute(
        "SELECT turn, line, time, role, runner, exit_status, duration_ms, coalesce(cwd, ''),"
        " iif(role = 'command', coalesce(label, ''), ''), text FROM conversations c"
        " JOIN turns ON row BETWEEN first_row AND last_row WHERE c.id = ? ORDER BY row",
        (conversation,),
    )
    for id_, group in groupby(rows, itemgetter(0)):
        parts = [*group]
        text, output = (
            "".join(part[-1] for part in parts if (part[3] == "output") == is_output)
            for is_output in (False, True)
        )
        yield KeptTurn._make((id_, None, *parts[0][1:-1], text, output))


class _RowMaker:
    def __init__(self, settings: Settings) -> None:
        self.exclusions = Exclusions(settings)
        self._rules = rules_digest(settings)
        self._detector = detector_for(settings)
        self._catalogue = tables_for(settings).catalogue

    def rows(
        self, conversation: Conversation, kept_turns: Iterator[KeptTurn]
    ) -> tuple[list[str], Iterator[Row]]:
        """Return a conversation's project, path and title, and its rows."""
        turns = (turn for turn in kept_turns if turn.cwd not in self.exclusions)
        if conversation.rules != self._rules:
            # Kept text stays as it is, so that a mistaken rule can be taken back.
            turns = (turn.with_texts(self._detector.redact_each(turn.texts)) for turn in turns)
        opening = [*islice(turns, 10)]
        asked = next((turn for turn in opening if turn.role == "user"), next(iter(opening), None))
        title = conversation.title or _shortened(asked.text if asked else "", _TITLE_CHARACTERS)
        labels = [*map(self._detector.redact, (conversation.project, conversation.path, title))]
        name = f"{conversation.title} {PureWindowsPath(conversation.project).name}".strip()
        rows = self._rows(conversation.id, chain(opening, turns))
        first = [
            row._replace(label=self._detector.redact(f"{row.label or ''} {name}".strip()) or None)
            for row in islice(rows, 1)
        ]
        return labels, chain(first, rows)

    def _rows(self, conversation: int, turns: Iterator[KeptTurn]) -> Iterator[Row]:
        """Yield the rows of these turns. Parts are redacted again: alone, they read otherwise."""
        said, is_fresh = "", False
        for turn in turns:
            tools: list[str] = []
            purpose = None
            if turn.role == "command":
                # The sentence that led to the first of several commands says less of the others.
                reason = _last_sentence(said) if is_fresh or not turn.label else turn.label
                purpose = self._detector.redact(reason) or None
                tools = self._catalogue.tools_of(turn.text)
                parts = [("command", turn.text), *([("output", turn.output)] * bool(turn.output))]
                is_fresh = False
            else:
                texts = [*passages(turn.text)]
                texts = self._detector.redact_each(texts) if texts[1:] else texts
                parts = [(turn.role, text) for text in texts]
                said, is_fresh = turn.text, turn.role == "assistant"
            for number, (role, text) in enumerate(parts):
                # Runs of different commands may print the same.
                key = text_key(f"{turn.text}\n{text}" if role == "output" else text)
                yield Row(
                    public_id("conversation", conversation, turn.id, number, text),
                    *(conversation, key, turn.id, turn.line, turn.time, role, turn.cwd or None),
                    *(turn.exit_status, turn.duration_ms, turn.runner, next(iter(tools), None)),
                    *(" ".join(tools[1:]) or None, purpose, turn.label or None, text),
                )


def passages(text: str) -> Iterator[str]:
    """Yield parts of about even length that join to give the text, cut where it pauses most."""
    start = 0
    while (left := len(text) - start) > PASSAGE_CHARACTERS:
        even = left // -(-left // PASSAGE_CHARACTERS)
        earliest, latest = start + even // 2, start + PASSAGE_CHARACTERS
        for pattern in _BREAKS:
            if ends := [
                found.end() for found in re.compile(pattern).finditer(text, earliest, latest)
            ]:
                break
        end = min(ends, key=lambda at: abs(at - start - even), default=start + even)
        yield text[start:end]
        start = end
    yield text[start:]


def _last_sentence(text: str) -> str:
    sentences = re.split(r"(?<=[.!?])\s+|\n", text[-4 * _PURPOSE_CHARACTERS :])
    last = next((one for one in reversed(sentences) if any(map(str.isalpha, one))), "")
    return _shortened(last, _PURPOSE_CHARACTERS)


def _shortened(text: str, limit: int) -> str:
    line = " ".join(text[: 4 * limit].split())
    return line if len(line) <= limit else f"{line[:limit].rsplit(' ', 1)[0]}…"
