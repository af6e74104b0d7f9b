"""A batch of parsed documents, as one Parquet file."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import apsw
import pyarrow
import pyarrow.parquet

from fieldvault.core.durable import durable_write
from fieldvault.core.errors import SourceChanged
from fieldvault.core.ids import public_id, text_key
from fieldvault.pipeline.sources.inputs import Input
from fieldvault.schemas.arrow import DOCUMENTS
from fieldvault.schemas.records import Document
from fieldvault.serve.snapshot import load_zstd

_ZSTD_LEVEL = 3


def write_batch(
    file: Path, parsed: list[tuple[Input, Document]], problems: list[dict[str, Any]]
) -> None:
    with closing(apsw.Connection(":memory:")) as zstd:
        load_zstd(zstd)
        rows = [_row(zstd, item, document) for item, document in parsed]
    schema = DOCUMENTS.with_metadata({"problems": json.dumps(problems)})
    with durable_write(file) as partial:
        pyarrow.parquet.write_table(
            pyarrow.Table.from_pylist(rows, schema),
            partial,
            compression="lz4",
            use_dictionary=False,
            write_statistics=False,
            write_page_checksum=True,
        )


def _row(zstd: apsw.Connection, item: Input, document: Document) -> dict[str, Any]:
    text = document.text.encode()
    # A chunk that stands for a bare heading is no repeat of the other empty ones.
    passages = (
        text[chunk.start : chunk.end].decode()
        or f"{item.key} {document.sections[chunk.section].headings}"
        for chunk in document.chunks
    )
    return document._asdict() | {
        "identity": item.identity,
        "id": public_id("document", item.key),
        "characters": len(document.text),
        "compressed": zstd.execute("SELECT zstd_compress(?, ?)", (text, _ZSTD_LEVEL)).get,
        "chunk_keys": _keys("chunk", item, passages),
        "command_keys": _keys("command", item, (command.text for command in document.commands)),
        "script_keys": _keys("script", item, (script.code for script in document.scripts)),
    }


def _keys(kind: str, item: Input, texts: Iterable[str]) -> list[tuple[int, int]]:
    """Return each record's id and text key. Both derive from its text, to outlive other edits."""
    repeats: Counter[int] = Counter()
    keys = []
    for key in map(text_key, texts):
        repeats[key] += 1
        keys.append((public_id(kind, item.key, key, repeats[key]), key))
    return keys


@contextmanager
def _reading(file: Path) -> Iterator[pyarrow.parquet.ParquetFile]:
    try:
        with pyarrow.parquet.ParquetFile(file, page_checksum_verification=True) as parquet:
            yield parquet
    except (pyarrow.ArrowException, OSError) as error:  # a cache: damaged or deleted, it is remade
        file.unlink(missing_ok=True)
        raise SourceChanged(f"The intermediate {file} cannot be read: {error}.") from None


def read_batch(file: Path) -> list[dict[str, Any]]:
    with _reading(file) as parquet:
        rows: list[dict[str, Any]] = parquet.read(use_threads=False).to_pylist()
    return rows


def batch_counts(file: Path) -> dict[str, int]:
    """Count the rows that the batch should add to each table."""
    tables = ("chunks", "commands", "scripts")
    with _reading(file) as parquet:
        lines = parquet.read([f"{name}.list.element.line" for name in tables], use_threads=False)
    counts = {name: sum(len(part.values) for part in lines[name].chunks) for name in tables}
    return {"documents": len(lines), **counts}


def batch_problems(file: Path) -> list[dict[str, Any]]:
    with _reading(file) as parquet:
        problems: list[dict[str, Any]] = json.loads(parquet.schema_arrow.metadata[b"problems"])
    return problems
