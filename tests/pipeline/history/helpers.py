"""Driving history in this process, and reading a store as someone who holds the disk would."""

from contextlib import closing

import apsw
import pyarrow.parquet

from fieldvault.pipeline.build import build
from fieldvault.pipeline.sources.history.forgetting import clear_history
from fieldvault.pipeline.sources.history.indexing import index_history
from fieldvault.schemas.tools.find import FIND
from fieldvault.serve.snapshot import load_zstd
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.tools.history import history_record, ranking
from fieldvault.serve.tools.toolsets import call

EPOCH = 1_700_000_000  # 2023-11-14T22:13:20Z


def zsh(*runs):
    """Each run is the seconds after EPOCH, and a command."""
    return "".join(f": {EPOCH + second}:0;{command}\n" for second, command in runs)


def lines(*commands):
    return "".join(f"{command}\n" for command in commands)


def records(settings, query=None, tool=None, since=None):
    snapshot = Vault(settings).snapshot()
    matches = ranking(snapshot, query, tool, since).matches()
    found = [history_record(snapshot, match.row) for match in matches]
    return {record["sanitized_command"]: record for record in found}


def counts(settings):
    return {text: record["occurrence_count"] for text, record in records(settings).items()}


class Shell:
    """A history file beside a workspace."""

    def __init__(self, workspace, name="history"):
        self.workspace = workspace
        self.file = workspace.folder / name

    def write(self, text):
        self.file.parent.mkdir(exist_ok=True)
        self.file.write_bytes(text.encode())

    def append(self, text):
        self.write(self.file.read_bytes().decode() + text)

    def index(self, text=None, since=None):
        if text is not None:
            self.write(text)
        return index_history(self.workspace.settings, str(self.file), since)

    def build(self, **options):
        return build(self.workspace.settings, **options)

    def clear(self, **filters):
        return clear_history(self.workspace.settings, **filters)

    def records(self, *query, **filters):
        return records(self.workspace.settings, *query, **filters)

    def counts(self):
        return counts(self.workspace.settings)


def decoded(*folders):
    """Every file's bytes, and all that can be unpacked from them, as lower-case text."""
    parts = []
    for file in sorted(path for folder in folders for path in folder.rglob("*") if path.is_file()):
        data = file.read_bytes()
        parts.append(data.decode(errors="replace"))
        if data.startswith(b"SQLite format 3"):
            parts += _database_values(data)
        elif data.startswith(b"PAR1"):
            parts.append(str(pyarrow.parquet.read_table(file).to_pylist()))
    return "\n".join(parts).lower()


def _database_values(data):
    with closing(apsw.Connection(":memory:")) as db:
        db.deserialize("main", data)
        load_zstd(db)
        for name, sql in db.execute(
            "SELECT name, sql FROM sqlite_schema WHERE type = 'table'"
        ).fetchall():
            if "USING fts5" in sql:  # its words are stored with their common starts cut off
                db.execute(
                    f"CREATE VIRTUAL TABLE temp.{name}_words USING fts5vocab(main, {name}, row)"
                )
                name = f"{name}_words"
            for row in db.execute(f"SELECT * FROM {name}").fetchall():
                yield from (value for value in row if isinstance(value, str))
            if name == "texts":
                texts = db.execute("SELECT zstd_decompress(compressed, 0) FROM texts")
                yield from (text.decode() for (text,) in texts)


class Atuin(Shell):
    """A database with the columns of atuin 18.24, written as atuin writes it."""

    def __init__(self, workspace, name="atuin.db"):
        super().__init__(workspace, name)
        self.execute(
            "CREATE TABLE history (id, timestamp, duration, exit, command, cwd, session, hostname,"
            " deleted_at, author, intent, shell, author_kind)"
        )

    def execute(self, sql, *values):
        with closing(apsw.Connection(str(self.file))) as db:
            db.execute(sql, values)

    def run(self, second, command, exit=0, cwd="/srv/shop", session="a", author="ann", kind=None):
        """An `exit` of -1 is a command that is still running."""
        self.execute(
            "INSERT INTO history VALUES (0, ?, ?, ?, ?, ?, ?, 'deck:ann', NULL, ?, '', NULL, ?)",
            *((EPOCH + second) * 10**9, -1 if exit == -1 else 1500 * 10**6, exit, command),
            *(cwd, session, author, kind),
        )


def find(workspace, query=None, **arguments):
    return call(FIND, workspace.vault, {"query": query, "mode": "keyword", **arguments})


def found(workspace, query=None, **arguments):
    return [hit["snippet"] for hit in find(workspace, query, **arguments)["results"]]


def stored_runs(workspace):
    """All that the served snapshot says of history, without its private row numbers."""
    db = workspace.vault.snapshot().db
    rows = db.execute(
        "SELECT r.*, t.* FROM history_runs r JOIN history t ON row = command ORDER BY 1, 2, 3, id"
    )
    return [(*row[:3], *row[4:12], *row[13:]) for row in rows]
