"""What can be searched: a table, its full-text index and how much each column counts."""

from collections.abc import Callable
from typing import NamedTuple

from fieldvault.serve.snapshot import Snapshot


class Corpus(NamedTuple):
    """The table, `t` in SQL, has `row`, `id` and `text_key`."""

    table: str
    weights: tuple[float, ...]  # one for each column of the index
    read: Callable[[Snapshot, int], str]  # a row's text, in which literal words are looked for
    order: str = "t.id"  # without words to rank by; must not depend on `row`
    order_beats_score: bool = False  # keep that order among rows that hold every word

    @property
    def fts(self) -> str:
        return f"{self.table}_fts"


def chunk_text(snapshot: Snapshot, document: int, start: int, end: int) -> str:
    return snapshot.text(document)[start:end].decode(errors="replace")


def _read_chunk(snapshot: Snapshot, row: int) -> str:
    document, start, end, heading, title = snapshot.db.execute(
        "SELECT document, t.start, t.end, s.name, d.title FROM chunks t"
        " JOIN sections s USING (document, section) JOIN documents d ON d.row = document"
        " WHERE t.row = ?",
        (row,),
    ).get
    return f"{chunk_text(snapshot, document, start, end)}\n{heading}\n{title}"


def _reader(table: str) -> Callable[[Snapshot, int], str]:
    sql = f"SELECT text || char(10) || purpose FROM {table} WHERE row = ?"
    return lambda snapshot, row: str(snapshot.db.execute(sql, (row,)).get)


CHUNKS = Corpus(
    "chunks",
    (1.0, 2.0, 1.0),
    _read_chunk,
    # Document by document, so that a scan decompresses each once.
    order="(SELECT id FROM documents WHERE row = t.document), t.position",
)
COMMANDS = Corpus("commands", (1.0, 2.0, 0.4, 0.1), _reader("commands"))
SCRIPTS = Corpus("scripts", (1.0, 1.0, 0.3), _reader("scripts"))
