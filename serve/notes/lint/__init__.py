"""What is wrong with the notes of a snapshot."""

from datetime import UTC, date, datetime
from typing import Any

from fieldvault.schemas.formats import MARKDOWN, format_of
from fieldvault.serve.notes.lint.duplicates import duplicate_candidates
from fieldvault.serve.notes.lint.fields import check_fields
from fieldvault.serve.notes.lint.finding import Finding
from fieldvault.serve.notes.lint.links import Disk, LinkCheck
from fieldvault.serve.notes.lint.structure import check_structure
from fieldvault.serve.notes.note import Note, all_notes
from fieldvault.serve.notes.records import Files
from fieldvault.serve.snapshot import Snapshot

Record = dict[str, Any]


class _Checked:
    """All that the snapshot alone decides. It never changes, so this is worked out once."""

    def __init__(self, snapshot: Snapshot) -> None:
        notes = all_notes(snapshot)
        # The conventions are those of Markdown, but a note of any format can link and be linked.
        self.notes = [note for note in notes if format_of(note.path) in (MARKDOWN, None)]
        self.links = LinkCheck(snapshot, notes)
        self.structure = [[*check_structure(snapshot, note)] for note in self.notes]
        self.across_notes = [*self.links.orphans(self.notes), *duplicate_candidates(self.notes)]
        self.reports: dict[object, _Report] = {}  # the last one, by all else that decides it


class _Report:
    """The findings on one day and for one set of folders, but for those that the disk decides."""

    def __init__(self, snapshot: Snapshot, files: Files, *ages: Any) -> None:
        checked = snapshot.derived(_Checked)
        self._files, self._located = files, dict[int, str]()
        self.records: list[Record] = []
        self.gaps: list[tuple[int, Note]] = []  # where in `records` a note's dead links belong
        for note, structure in zip(checked.notes, checked.structure, strict=True):
            self.records += (self.record(note, one) for one in check_fields(snapshot, note, *ages))
            if checked.links.has_unresolved(note):
                self.gaps.append((len(self.records), note))
            self.records += (self.record(note, one) for one in structure)
        self.records += (self.record(*one) for one in checked.across_notes)

    def record(self, note: Note, finding: Finding) -> Record:
        if note.row not in self._located:
            self._located[note.row] = self._files.path(note) or note.path
        return {
            "level": finding.level,
            "code": finding.code,
            "message": finding.message,
            "noteId": note.id,
            "file": self._located[note.row],
            "line": finding.line,
            **(finding.extra or {}),
        }


def lint(
    snapshot: Snapshot, stale_days: int = 180, stale_stub_days: int = 7, today: date | None = None
) -> list[Record]:
    """Return each note's own findings, then orphans, then likely duplicates.

    The disk is looked at each time, since adding a picture mends a link with no new snapshot.
    """
    checked, files = snapshot.derived(_Checked), Files(snapshot)
    ages = today or datetime.now(UTC).date(), stale_days, stale_stub_days
    key = ages, *files.roots
    report = checked.reports.get(key) or _Report(snapshot, files, *ages)
    checked.reports = {key: report}
    disk = Disk(files.roots)
    found: list[Record] = []
    done = 0
    for gap, note in report.gaps:
        found += report.records[done:gap]
        found += (report.record(note, one) for one in checked.links.dead(note, disk))
        done = gap
    return [record.copy() for record in (*found, *report.records[done:])]  # the caller's to change
