"""A batch of inputs to one Parquet file. Text is redacted here, before its first write."""

import json
from collections.abc import Iterator
from functools import cache, partial
from hashlib import sha256
from pathlib import Path

from fieldvault.core.errors import BadInput, SourceChanged
from fieldvault.core.text import spelling_key, without_nuls
from fieldvault.guard.detect import Detector, detector_for
from fieldvault.pipeline.dag.plan import Plan
from fieldvault.pipeline.dag.recipe import UserTable, user_tables
from fieldvault.pipeline.parse.formats import render
from fieldvault.pipeline.parse.isolated import isolated
from fieldvault.pipeline.parse.markdown import parse_document
from fieldvault.pipeline.parse.parquet import write_batch
from fieldvault.pipeline.parse.redaction import Redactor
from fieldvault.pipeline.parse.tables import Tables, tables_with
from fieldvault.pipeline.sources.inputs import Input
from fieldvault.pipeline.sources.kept_documents import kept_text
from fieldvault.schemas.records import Document
from fieldvault.schemas.settings import Settings
from fieldvault.serve.snapshot import Snapshot

_LARGE = 2_000_000  # bytes, which a parser may need a hundred times over
_REPLACEMENT = "\ufffd"


def parse_batch(plan: Plan, batch: str) -> None:
    detector = detector_for(plan.settings)
    additions = [*user_tables(plan.settings)]
    parsed, problems = [], []
    for item, content in _contents(plan, plan.batches[batch]):
        problem = {"identity": item.identity, "path": item.path}
        try:
            read = partial(isolated, _read) if len(content) > _LARGE else _read
            document, warning = read(item, content, plan.settings, additions)
        except Exception as error:  # one note must never cost the others
            reason = str(error) if isinstance(error, BadInput) else f"cannot be parsed: {error!r}"
            path, reason = detector.redact_each([item.path, reason])
            problems.append(problem | {"path": path, "reason": reason, "skipped": True})
        else:
            parsed.append((item, document))
            if warning:
                problems.append(problem | {"reason": warning, "skipped": False})
    write_batch(plan.parquet(batch), parsed, problems)


def _read(
    item: Input, content: str | bytes, settings: Settings, additions: list[UserTable]
) -> tuple[Document, str | None]:
    """Return the redacted and parsed note, and a warning if part of its text was lost."""
    text = content if isinstance(content, str) else render(item.path, content)
    document = _document(item, text, tables_with(*additions), detector_for(settings))
    return document, _decoding_warning(content, text) if isinstance(content, bytes) else None


def _contents(plan: Plan, inputs: list[Input]) -> Iterator[tuple[Input, str | bytes]]:
    """Yield each input with its file's bytes, or with the text that was rendered from them."""
    served = cache(lambda: Snapshot(plan.current_folder))
    for item in inputs:
        if item.held_in == "snapshot":
            query = "SELECT row FROM documents WHERE (path, sha256) = (?, ?)"
            yield item, served().text(served().db.execute(query, item[:2]).get).decode()
        elif item.held_in == "kept":
            yield item, kept_text(plan.store, item.source, item.path, item.sha256)
        else:
            yield item, _unchanged_bytes(item)


def _unchanged_bytes(item: Input) -> bytes:
    """Read the file, which must be as it was scanned: the batch is named by the scan's hashes."""
    file = Path(item.source, item.path)
    try:
        with file.open("rb") as stream:
            data = stream.read(item.size)  # what was appended since is for the next build
    except OSError as error:
        raise SourceChanged(f"{file} became unreadable during the build: {error}.") from None
    if sha256(data).hexdigest() != item.sha256:
        raise SourceChanged(f"{file} keeps changing during the build.", "Add it to index.ignore.")
    return data


def _decoding_warning(data: bytes, text: str) -> str | None:
    if _REPLACEMENT not in text or text.count(_REPLACEMENT) == data.count(_REPLACEMENT.encode()):
        return None
    line = text.count("\n", 0, text.index(_REPLACEMENT)) + 1
    return f"line {line} is not valid UTF-8, so some characters were lost; save it as UTF-8"


def _document(item: Input, text: str, tables: Tables, detector: Detector) -> Document:
    def parse(text: str) -> Document:
        document = parse_document(item.path, text, item.sha256, item.reading, tables)
        if overrides := json.loads(item.overrides):
            document = document._replace(**overrides)
            spelled = (tables.spellings.get(spelling_key(tag)) for tag in document.tags)
            document = document._replace(techniques=sorted({name for name in spelled if name}))
        return document

    if not item.reading.redact:
        return parse(without_nuls(text))
    document = Redactor(detector, parse).document(without_nuls(text))
    if document.path != item.path:
        raise BadInput("its name holds a secret; rename it, or list it in redaction.exceptions")
    return document
