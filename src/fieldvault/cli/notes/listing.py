"""The whole vault at a glance: a list, an export and some counts."""

import sys
from collections import Counter
from collections.abc import Iterator
from datetime import datetime

import click

from fieldvault.cli.base import Session, command
from fieldvault.cli.console import counted, report
from fieldvault.cli.options import completer
from fieldvault.serve.notes.contents import by_title
from fieldvault.serve.notes.links import edges
from fieldvault.serve.notes.note import Note, all_notes
from fieldvault.serve.notes.records import Files, timestamp

_MOST_LINKED = 5


@command("list")
@click.argument("tag", required=False, shell_complete=completer("tag"))
def list_command(session: Session, tag: str | None) -> None:
    """List the notes, or those with TAG."""
    notes = by_title(session.vault.snapshot(), tag)
    items = [note.described() | {"wordCount": note.word_count} for note in notes]
    lines = (f"{note.title} ({note.id}), {counted(note.word_count, 'word')}" for note in notes)
    report(session, items, lines, f"No note has the tag {tag}." if tag else "There are no notes.")


@command("export", json=False)
@click.argument("format", type=click.Choice(["json", "markdown"]), required=False)
def export_command(session: Session, format: str | None) -> None:
    """Print a catalogue of the notes, without their bodies. A pipe gets JSON by default."""
    snapshot = session.vault.snapshot()
    notes, files = by_title(snapshot), Files(snapshot)
    catalogue = {
        "vault": files.roots[0] if len(files.roots) == 1 else str(session.settings.store.root),
        "indexedAt": timestamp(datetime.fromisoformat(snapshot.manifest["built_at"])),
        "totalNotes": len(notes),
        "notes": [
            note.described()
            | {
                "path": note.path,
                "wordCount": note.word_count,
                "lastModified": files.last_modified(note),
            }
            for note in notes
        ],
    }
    session.json = format == "json" if format else session.json or not sys.stdout.isatty()
    report(session, catalogue, _by_first_tag(notes))


def _by_first_tag(notes: list[Note]) -> Iterator[str]:
    groups: dict[str, list[Note]] = {}
    for note in notes:
        groups.setdefault(note.tags[0] if note.tags else "uncategorized", []).append(note)
    yield f"# Vault export\n\n{counted(len(notes), 'note')}."
    for tag, group in sorted(groups.items()):
        yield f"\n## {tag}\n"
        for note in group:
            summary = f": {' '.join(note.summary.split())}" if note.summary else ""
            yield f"- {note.title} ([[{note.id}]]){summary}"


@command("stats")
def stats_command(session: Session) -> None:
    """Count notes and words by top-level folder, and name the most linked notes."""
    snapshot = session.vault.snapshot()
    notes: Counter[str] = Counter()
    words: Counter[str] = Counter()
    everything = all_notes(snapshot)
    for note in everything:
        folder = note.path.partition("/")[0] if "/" in note.path else "."
        notes[folder] += 1
        words[folder] += note.word_count
    targets = sorted(target for _, target in edges(snapshot, everything))
    linked = Counter(targets).most_common(_MOST_LINKED)
    stats = {
        "totalNotes": notes.total(),
        "totalWords": words.total(),
        "folders": [{"folder": name, "notes": notes[name], "words": words[name]} for name in notes],
        "mostLinked": [{"id": note_id, "backlinks": count} for note_id, count in linked],
    }
    lines = [
        f"{'Notes':>7}  {'Words':>9}  Folder",
        *(f"{notes[name]:7,}  {words[name]:9,}  {name}" for name in notes),
        f"{notes.total():7,}  {words.total():9,}  in all",
        *(["", "Most linked:"] if linked else []),
        *(f"{count:7,}  {note_id}" for note_id, count in linked),
    ]
    report(session, stats, lines)
