"""Kept conversations: every turn that a transcript has ever held, redacted, in one SQLite file."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import Any, NamedTuple

from fieldvault.pipeline.sources.kept import KeptData, connected, kept_file
from fieldvault.schemas.kinds import CONVERSATION
from fieldvault.schemas.store import FORMAT, Store

FORGOTTEN = "forgotten"  # the list of conversations that are never to be read again
_SCHEMA = f"""
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE files (
    key INTEGER PRIMARY KEY, stamp TEXT NOT NULL, client TEXT NOT NULL, conversation INTEGER,
    offset INTEGER NOT NULL, lines INTEGER NOT NULL, anchor INTEGER NOT NULL,
    project TEXT NOT NULL, cwd TEXT NOT NULL, exclusions TEXT NOT NULL
);
CREATE TABLE conversations (
    id INTEGER PRIMARY KEY, client TEXT NOT NULL, path TEXT NOT NULL, project TEXT NOT NULL,
    title TEXT NOT NULL, rules TEXT NOT NULL, stored_values TEXT NOT NULL, identity TEXT NOT NULL
);
CREATE TABLE turns (  -- in the order of rowid
    conversation INTEGER NOT NULL, id INTEGER NOT NULL, call INTEGER, line INTEGER NOT NULL,
    time INTEGER NOT NULL, role TEXT NOT NULL, runner TEXT, exit_status INTEGER,
    duration_ms INTEGER, cwd TEXT NOT NULL, label TEXT NOT NULL, text TEXT NOT NULL,
    output TEXT NOT NULL
);
CREATE INDEX turns_in_order ON turns (conversation);
CREATE UNIQUE INDEX turns_by_id ON turns (conversation, id);
CREATE INDEX turns_by_call ON turns (conversation, call) WHERE call NOT NULL;
PRAGMA user_version = {FORMAT};
"""


class File(NamedTuple):
    """A transcript, and how far it has been read."""

    key: int  # a digest of its path
    stamp: str = ""
    client: str = ""  # until a row shows it
    conversation: int | None = None
    offset: int = 0  # after the last whole line
    lines: int = 0
    anchor: int = 0  # a checksum of the bytes before `offset`, which a rewrite would change
    project: str = ""
    cwd: str = ""
    exclusions: str = ""  # those under which part of it was left out


class Conversation(NamedTuple):
    id: int
    client: str
    path: str
    project: str
    title: str  # "" unless the client gave one
    rules: str  # a digest of those that redacted all of it; "" if they changed meanwhile
    stored_values: str  # likewise, the version of the secrets store whose values it lacks
    identity: str = ""  # a digest of its content


class KeptTurn(NamedTuple):
    id: int
    call: int | None
    line: int
    time: int
    role: str
    runner: str | None
    exit_status: int | None
    duration_ms: int | None
    cwd: str
    label: str
    text: str
    output: str

    @property
    def texts(self) -> tuple[str, str, str, str]:
        return self.cwd, self.label, self.text, self.output

    def with_texts(self, texts: Iterable[str]) -> "KeptTurn":
        return KeptTurn._make((*self[:-4], *texts))


_TURN = ", ".join(KeptTurn._fields)


def exists(store: Store) -> bool:
    return kept_file(store, CONVERSATION.loader).exists()


@contextmanager
def opened(store: Store) -> Iterator["KeptConversations"]:
    with connected(store, CONVERSATION.loader, FORMAT, _SCHEMA) as db:
        yield KeptConversations(db)


class KeptConversations(KeptData):
    @contextmanager
    def changing(self) -> Iterator[None]:
        """One transaction, at whose end the digest of all conversations is noted."""
        with self.db:
            yield
            query = "SELECT group_concat(identity, ' ' ORDER BY id) FROM conversations"
            identities = self.db.execute(query).get
            self.note("digest", sha256(identities.encode()).hexdigest() if identities else "")

    def files(self) -> dict[int, File]:
        return {row[0]: File(*row) for row in self.db.execute("SELECT * FROM files")}

    def save_file(self, file: File) -> None:
        self.db.execute(f"REPLACE INTO files VALUES ({_marks(file)})", file)

    def conversations(self, where: str = "1", *values: Any) -> list[Conversation]:
        rows = self.db.execute(f"SELECT * FROM conversations WHERE {where} ORDER BY id", values)
        return [Conversation(*row) for row in rows]

    def save(self, conversation: Conversation) -> None:
        """Store a conversation whose turns are in place, under the identity that they give it."""
        content = sha256(repr(conversation[:5]).encode())
        for turn in self.turns(conversation.id):
            content.update("\0".join(map(str, turn[2:])).encode())
        stored = conversation._replace(identity=content.hexdigest()[:32])
        self.db.execute(f"REPLACE INTO conversations VALUES ({_marks(stored)})", stored)

    def turns(self, conversation: int) -> Iterator[KeptTurn]:
        query = f"SELECT {_TURN} FROM turns WHERE conversation = ? ORDER BY rowid"
        return map(KeptTurn._make, self.db.execute(query, (conversation,)))

    def run(self, conversation: int, call: int) -> KeptTurn | None:
        """Return the latest command that has this call."""
        query = f"SELECT {_TURN} FROM turns WHERE (conversation, call) = (?, ?) ORDER BY rowid DESC"
        row = self.db.execute(f"{query} LIMIT 1", (conversation, call)).get
        return KeptTurn(*row) if row else None

    def write(self, conversation: int, turns: Iterable[KeptTurn]) -> None:
        """Add turns at the end. One that is there already keeps its place, and how it ended."""
        self.db.executemany(
            f"""INSERT INTO turns (conversation, {_TURN}) VALUES (?, {_marks(KeptTurn._fields)})
            ON CONFLICT DO UPDATE SET (call, line, runner, cwd, label, text) = (excluded.call,
                excluded.line, excluded.runner, excluded.cwd, excluded.label, excluded.text),
            exit_status = coalesce(excluded.exit_status, exit_status),
            duration_ms = coalesce(excluded.duration_ms, duration_ms),
            output = coalesce(nullif(excluded.output, ''), output)""",
            ((conversation, *turn) for turn in turns),
        )

    def listed(self, key: str) -> list[int]:
        return list(json.loads(self.noted(key) or "[]"))

    def enlist(self, key: str, conversations: Iterable[int]) -> None:
        self.note(key, json.dumps(sorted({*self.listed(key), *conversations})))

    def rewrite(self, conversation: Conversation, change: Callable[[str], str]) -> bool:
        """Store a conversation with each of its texts changed, and return whether any differs."""
        turns = (
            (turn, turn.with_texts(map(change, turn.texts))) for turn in self.turns(conversation.id)
        )
        changed = [after for before, after in turns if after != before]
        self.write(conversation.id, changed)
        labels = {key: change(getattr(conversation, key)) for key in ("path", "project", "title")}
        self.save(renamed := conversation._replace(**labels))  # type: ignore[arg-type]
        return bool(changed) or renamed != conversation

    def delete(self, conversations: Iterable[int]) -> None:
        ids = (json.dumps([*conversations]),)
        among = "IN (SELECT value FROM json_each(?))"
        self.db.execute(f"DELETE FROM turns WHERE conversation {among}", ids)
        self.db.execute(f"DELETE FROM conversations WHERE id {among}", ids)


def _marks(values: tuple[object, ...]) -> str:
    return ", ".join("?" * len(values))
