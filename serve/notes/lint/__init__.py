"""What is wrong with the notes of a snapshot."""

from datetime import UTC, date, datetime
from typing import Any

from fieldvault.schemas.formats import MARKDOWN, format_of
from fieldvault.serve.notes.lint.duplicates import duplicate_candidates
from fieldvault.serve.notes.lint.fields import check_fields
from fieldvault.serve.notes.lint.finding import Finding
from fieldvault.serve.notes.lint.links import Disk, LinkCheck
from fieldvault.serve.notes.lint.structure import check_structure
from fieldvault.serve.notes.note import all_notes
from fieldvault.serve.notes.records import Files
from fieldvault.serve.snapshot import Snapshot


class _Checked:
    """All that the snapshot alone decides. It never changes, so this is worked out once."""

    def __init__(self, snapshot: Snapshot) -> None:
        notes = all_notes(snapshot)
        # The conventions are those of Markdown, but a note of any format can link and be linked.
        self.notes = [note for note in notes if format_of(note.path) in (MARKDOWN, None)]
        self.links = LinkCheck(snapshot, notes)
        self.structure = [[*check_structure(snapshot, note)] for note in self.notes]
        self.across_notes = [*self.links.orphans(self.notes), *duplicate_candidates(self.notes)]
        self.fields: dict[tuple[date, int, int], list[list[Finding]]] = {}


def lint(
    snapshot: Snapshot, stale_days: int = 180, stale_stub_days: int = 7, today: date | None = None
) -> list[dict[str, Any]]:
    """Return each note's own findings, then orphans, then likely duplicates.

    The disk is looked at each time, since adding a picture mends a link with no new snapshot.
    """
    checked = snapshot.derived(_Checked)
    ages = today or datetime.now(UTC).date(), stale_days, stale_stub_days
    if ages not in checked.fields:
        checked.fields = {ages: [[*check_fields(snapshot, note, *ages)] for note in checked.notes]}
    files = Files(snapshot)
    disk = Disk(files.roots)
    found = [
        (note, finding)
        for note, fields, structure in zip(
            checked.notes, checked.fields[ages], checked.structure, strict=True
        )
        for finding in (*fields, *checked.links.dead(note, disk), *structure)
    ]
    found += checked.across_notes
    named = {note.row: note for note, _ in found}
    file_of = {row: files.path(note) or note.path for row, note in named.items()}
    return [
        {
            "level": finding.level,
            "code": finding.code,
            "message": finding.message,
            "noteId": note.id,
            "file": file_of[note.row],
            "line": finding.line,
            **(finding.extra or {}),
        }
        for note, finding in found
    ]
