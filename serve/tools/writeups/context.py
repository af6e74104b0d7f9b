"""Reading what a reference names. The snapshot answers; the file only says whether it is stale."""

import re
from typing import Any, NamedTuple

from fieldvault.core.errors import NotFound
from fieldvault.core.text import decode
from fieldvault.schemas.formats import MARKDOWN, format_of
from fieldvault.serve.conversations.context import conversation_context
from fieldvault.serve.history.fresh import with_fresh_history
from fieldvault.serve.history.runs import context_of
from fieldvault.serve.search.paging import Record
from fieldvault.serve.snapshot import Snapshot, file_sha256
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.snapshot.references import (
    SEARCH_AGAIN,
    Reference,
    not_indexed,
    parse_reference,
)
from fieldvault.serve.snapshot.references import reference as reference_to
from fieldvault.serve.tools.writeups.scripts import whole_script

_NEAR_TOP_BYTES = 1000  # a hit this close to its heading is read from the heading
_LEAD_BYTES = 300  # kept before a command or a script, for the lines that introduce it
_IMAGE = r"!\[[^\]\n]{0,300}\][(\[]|!\[\[|<img\s"


class _Document(NamedTuple):
    row: int
    id: int
    path: str
    filename: str
    sha256: str


class _Passage(NamedTuple):
    """What is read, in bytes of the document's text."""

    start: int
    end: int
    section: str | None = None
    heading_line: int | None = None


def read_context(vault: Vault, reference: str, offset: int, max_chars: int) -> Record:
    named = parse_reference(reference)
    if named.vault:
        from fieldvault.serve.search.hybrid.federation import member

        vault = member(vault, named.vault)
    if named.kind == "history":
        snapshot = with_fresh_history(vault)
        row, text, file = _row(snapshot, named, "SELECT row, text, source FROM history")
        source = {"filename": file, "section": "Indexed shell history"}
        page = _page(reference, source, text, offset, max_chars, "indexed")
        return page | context_of(snapshot, row, named)
    snapshot = vault.snapshot()
    if named.kind == "conversation":
        about, text, runs = conversation_context(snapshot, named)
        return _page(reference, about, text, offset, max_chars, "indexed") | runs

    document, passage = _locate(snapshot, named)
    whole = snapshot.text(document.row)
    before = whole[: passage.start].decode(errors="replace")
    content = whole[passage.start : passage.end].decode(errors="replace")
    blank_lines = 0
    if named.kind != "document":
        blank_lines = len(content) - len(content.lstrip("\n"))
        content = content[blank_lines:].rstrip()
    status, current = _status(vault, snapshot, document, passage)
    source = {
        "document_id": document.id,
        "filename": document.filename,
        "path": document.path,
        "section": passage.section,
        "indexed_revision": document.sha256 or None,
        "current_revision": current,
        "line_start": before.count("\n") + 1,
        "image_references_present": re.search(_IMAGE, content) is not None,
        "document_reference": reference_to("document", document.id, vault=named.vault),
        "document_offset": len(before) + blank_lines,
    }
    return _page(reference, source, content, offset, max_chars, status)


def get_script(vault: Vault, script_id: int, offset: int, max_chars: int) -> Record:
    script = whole_script(vault.snapshot(), script_id)
    stated = {key: script[key] for key in ("language", "path", "line")}
    source = script["source"] | {"section": None} | stated
    return _page(script["reference"], source, script["code"], offset, max_chars, "indexed")


def _page(
    reference: str, source: Record, text: str, offset: int, max_chars: int, status: str
) -> Record:
    end = offset + max_chars
    return {
        "reference": reference,
        "source": source,
        "content": text[offset:end],
        "offset": offset,
        "next_offset": end if end < len(text) else None,
        "truncated": end < len(text),
        "source_status": status,
        "evidence_only": True,
    }


def _row(snapshot: Snapshot, named: Reference, select: str) -> tuple[Any, ...]:
    row = snapshot.db.execute(f"{select} WHERE id = ?", (named.id,)).fetchone()
    if row is None:
        raise not_indexed(named.kind, named.id)
    return tuple(row)


def _locate(snapshot: Snapshot, named: Reference) -> tuple[_Document, _Passage]:
    select = f"SELECT {', '.join(_Document._fields)} FROM documents"
    if named.kind == "document":
        document = _Document(*_row(snapshot, named, select))
        passage = _Passage(0, len(snapshot.text(document.row)))
    else:
        row, section, hit = _row(
            snapshot, named, f"SELECT document, section, start FROM {named.kind}s"
        )
        document = _Document(*snapshot.db.execute(f"{select} WHERE row = ?", (row,)).get)
        passage = _from_hit(
            snapshot, row, section, hit, 0 if named.kind == "chunk" else _LEAD_BYTES
        )
    if named.document_id is not None and named[2:4] != (document.id, document.sha256):
        raise NotFound(
            f"The reference names another version of {document.path} than the one indexed.",
            f"{SEARCH_AGAIN} Without its `@` part, this one reads the indexed version.",
        )
    return document, passage


def _from_hit(snapshot: Snapshot, document: int, section: int, hit: int, lead: int) -> _Passage:
    start, end, name, level, line = snapshot.db.execute(
        "SELECT start, end, name, level, line FROM sections WHERE (document, section) = (?, ?)",
        (document, section),
    ).get
    if hit - start > _NEAR_TOP_BYTES:
        line_break = snapshot.text(document).find(b"\n", hit - lead, hit)
        start = hit if line_break < 0 else line_break + 1
    return _Passage(start, end, name, line if level else None)


def _status(
    vault: Vault, snapshot: Snapshot, document: _Document, passage: _Passage
) -> tuple[str, str | None]:
    """Return how the file on disk compares with the indexed one, and its hash now."""
    try:
        file = snapshot.locate(document.path, document.sha256)
        if file is None:
            return "unavailable", None
        if file.stat().st_size > vault.settings.values["index.max_file_bytes"]:
            return "changed", None
        current = file_sha256(file)
        if current == document.sha256:
            return "current", current
        if not document.sha256:
            return "unverified", current
        if passage.heading_line and not (format_of(document.path) or MARKDOWN).module:
            heading = snapshot.text(document.row).split(b"\n")[passage.heading_line - 1].decode()
            if heading not in decode(file.read_bytes()).split("\n"):
                return "section_unavailable", current
    except OSError:
        return "unavailable", None
    return "changed", current
