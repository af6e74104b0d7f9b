"""What is declared of a kind: how its rows are loaded, ranked, embedded, filtered and shown."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from fieldvault.core.text import indexable

_RECENT = 64  # values, since a row repeats the headings and the context of its neighbours


class Column(NamedTuple):
    """One column of a kind's full-text index."""

    name: str
    weight: float  # in BM25
    sql: str  # its value; `:text` is the UTF-8 of the row's note, and `:note` what it is about


class Kind(NamedTuple):
    """One sort of hit. Its table, `t` in all SQL here, has `row`, `id` and `text_key`.

    A kind that is `in_notes` also has `document`, `section`, `line` and `start`, and its SQL may
    name its document `d` and its section `s`.
    """

    name: str
    table: str
    reference: str  # how a reference to one of its rows starts
    schema: str  # the file in schemas/sql that creates the table and the index
    loader: str  # the module in pipeline/load that fills them, and so the name of their part
    columns: tuple[Column, ...]
    text: str | None  # None: the bytes of its note from `start` to `end`
    reads_as: Literal["prose", "command", "script"]  # to the model, and in a snippet
    shown: Mapping[str, str]  # the keys of a hit, `path` at least
    filters: Mapping[str, str]  # by name, a condition in which each `?` is the filter's value
    in_notes: bool = True
    origin: str = "t.document"  # a hit's `sources` counts the distinct values of this
    order: str = "t.id"  # with no words to rank by, and for embedding; never depends on `row`
    order_beats_score: bool = False  # keep that order among rows that hold every word
    weight: float = 1.0  # on its scores, where kinds are ranked together
    failed: str = "0"  # whether it is a command that failed, and so ranks below one that worked
    # A table or view of the times that its rows were run, `r` in SQL. It has the `command`'s row,
    # `time`, `position`, `cwd`, `exit_status`, `duration_ms`, `host`, `runner` and `mirrored`.
    runs: str = ""
    run_filters: Mapping[str, str] = {}  # as `filters`, but all must hold of one of a row's runs

    @property
    def fts(self) -> str:
        return f"{self.table}_fts"

    def select(self, *expressions: str) -> str:
        """Return a SELECT of these expressions, to which the caller adds WHERE."""
        joins = " JOIN sections s USING (document, section) JOIN documents d ON d.row = t.document"
        return f"SELECT {', '.join(expressions)} FROM {self.table} t{joins * self.in_notes}"

    def index_rows(
        self, db: Any, where: str, values: Mapping[str, object]
    ) -> Iterator[tuple[Any, ...]]:
        """Yield the rowid and the `columns` that the full-text index holds for these rows.

        The index keeps no text, so deleting needs the very values that were inserted.
        """
        select = self.select("t.row", *(column.sql for column in self.columns))
        rows: Iterable[Any] = db.execute(f"{select} WHERE {where} ORDER BY t.row", values)
        prepared = lru_cache(_RECENT)(lambda text: indexable(text or ""))
        return ((row, *map(prepared, texts)) for row, *texts in rows)
