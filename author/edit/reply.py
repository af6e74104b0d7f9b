"""After a write: index it, and describe the note whether or not that worked."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any, NamedTuple

import apsw

from fieldvault.author.files.paths import NotePath
from fieldvault.core.errors import VaultError
from fieldvault.guard.detect import detector_for
from fieldvault.pipeline.build import build
from fieldvault.pipeline.parse.markdown import parse_document
from fieldvault.pipeline.parse.tables import tables_for
from fieldvault.pipeline.sources.roots import reading_of
from fieldvault.schemas.settings import Settings
from fieldvault.serve.failures import USER_ERRORS
from fieldvault.serve.notes.links import names_attachment
from fieldvault.serve.notes.note import Note, select_notes
from fieldvault.serve.notes.records import note_record, record, timestamp
from fieldvault.serve.snapshot.reader import Vault


class Written(NamedTuple):
    place: NotePath
    data: bytes
    shown: str  # its text, with secrets masked


def publish(vault: Vault, written: Written) -> dict[str, Any]:
    revision = sha256(written.data).hexdigest()
    obstacle = index_changes(vault.settings)
    described = None
    with suppress(VaultError, apsw.Error):  # then the build has said why
        snapshot = vault.snapshot()
        for note in select_notes(
            snapshot, "(path, sha256) = (?, ?)", [written.place.path, revision]
        ):
            described = note_record(snapshot, note)
    warnings = [obstacle] if obstacle else []
    if not (described or obstacle):
        warnings = ["The edit is saved, but was not indexed as written. `vault index` says why."]
    return {
        "note": (described or _unindexed_record(vault.settings, written, revision))
        | {"content": written.shown},
        "searchable": described is not None,
        "warnings": warnings,
    }


def index_changes(settings: Settings) -> str | None:
    """Build the index. Return None once the files are searchable, or else why they are not.

    A failure is no error, for an assistant would then make the same edit again.
    """
    try:
        if not build(settings, automatic=True, embed=False).held:
            return None
        obstacle = "A rollback holds. Run `vault index` to build again."
    except USER_ERRORS as failure:
        obstacle = detector_for(settings).redact(str(failure))
    return f"The edit is saved, but is not searchable yet. {obstacle}"


def _unindexed_record(settings: Settings, written: Written, revision: str) -> dict[str, Any]:
    place = written.place
    tables = tables_for(settings)
    parsed = parse_document(place.path, written.shown, revision, reading_of(place.source), tables)
    values = parsed._asdict() | {
        "id": place.id,
        "row": 0,
        "type": parsed.note_type,
        "characters": len(parsed.text),
        "front_matter": json.loads(parsed.front_matter),
    }
    targets = dict.fromkeys(
        link.target
        for link in parsed.links
        if link.target and not (link.kind == "markdown" and names_attachment(link.target))
    )
    note = Note._make(values[name] for name in Note._fields)
    return record(note, list(targets), timestamp(datetime.now(UTC)))
