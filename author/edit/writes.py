"""The five writes. Each checks everything, changes the files, and then has them indexed."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from hashlib import sha256
from typing import Any

from fieldvault.author.edit.front_matter import merge_edits
from fieldvault.author.edit.markup import Markup
from fieldvault.author.edit.masks import MaskedText
from fieldvault.author.edit.reply import Written, publish
from fieldvault.author.edit.sections import append_edit, replace_edit
from fieldvault.author.edit.splice import splice
from fieldvault.author.files.disk import Transaction
from fieldvault.author.files.paths import NoteFolders, NotePath, NotesOnDisk
from fieldvault.author.files.swap import ChangedMeanwhile
from fieldvault.author.links.relink import Move
from fieldvault.author.links.stubs import stub_places
from fieldvault.author.links.suggestions import suggested_links
from fieldvault.author.project import templates
from fieldvault.core.edits import Edit
from fieldvault.core.errors import BadInput
from fieldvault.core.text import decode, without_nuls
from fieldvault.guard.detect import detector_for
from fieldvault.pipeline.parse.markdown import parse_document
from fieldvault.pipeline.parse.markdown.front_matter import Value
from fieldvault.pipeline.parse.redaction import Redactor
from fieldvault.pipeline.parse.tables import tables_for
from fieldvault.pipeline.sources.roots import reading_of
from fieldvault.pipeline.store.lock import build_lock
from fieldvault.schemas.settings import Settings
from fieldvault.serve.snapshot.reader import Vault

Reply = dict[str, Any]
_SHORTEST_REVISION = 8
_APPEND_RETRIES = 5


def create(
    vault: Vault,
    note_id: str,
    note_type: str,
    title: str,
    body: str,
    tags: Sequence[str],
    source: str | None,
    **texts: str,
) -> Reply:
    """Make a new note. `texts` are its status, description and summary."""
    given = Markup(accepted(vault.settings, body))
    for name, value in {"type": note_type, "title": title, "body": given.body}.items():
        if not value.strip():
            raise BadInput(f"`{name}` is empty, so no note was made.")
    stated: dict[str, Value] = {"title": title, "type": note_type, **texts}
    stated["tags"] = [tag for tag in tags if tag.strip()]
    fields = templates.dated() | given.front_matter.fields
    fields |= {key: value for key, value in stated.items() if value}
    text = templates.note_text(fields, given.body)
    if fault := Markup(text).front_matter.error:
        raise BadInput(f"No note was made, because its front matter would be {fault}.")

    return write(
        vault, lambda places: (places.new(note_id, source), None), lambda _: [Edit(0, 0, text)]
    )


def overwrite(vault: Vault, content: str, **target: Any) -> Reply:
    """Replace a note's body, and merge any front matter. `target` is as for `_edit`."""
    given = Markup(accepted(vault.settings, content))

    def edits(note: Markup) -> list[Edit]:
        start, end = note.body_span
        if not given.body:
            if note.body or not given.front_matter.end:
                raise BadInput("`content` has no body, and would leave the note empty.")
            return merge_edits(note, given)  # many Obsidian notes are front matter alone
        body = given.body
        if given.text.endswith("\n") and "\n" not in note.text[end:]:
            body += "\n"
        if start == end:  # it had no body, so there is no spacing to keep
            start, end = note.front_matter.end, len(note.text)
            gap = "" if not start else "\n" if note.text[start - 1] == "\n" else "\n\n"
            body = f"{gap}{given.body}\n"
        return [*merge_edits(note, given), Edit(start, end, body)]

    return _edit(vault, edits, **target)


def append(vault: Vault, heading_path: Sequence[str], content: str, **target: Any) -> Reply:
    """Add text to a section. That suits any version of the note, so a clash is tried again."""
    text = accepted(vault.settings, content)

    def edits(note: Markup) -> list[Edit]:
        return [append_edit(note, heading_path, text)]

    for _ in range(_APPEND_RETRIES):
        with suppress(ChangedMeanwhile):
            return _edit(vault, edits, **target)
    return _edit(vault, edits, **target)


def replace(vault: Vault, heading_path: Sequence[str], content: str, **target: Any) -> Reply:
    """Replace all that is under a heading."""
    text = accepted(vault.settings, content)
    return _edit(vault, lambda note: [replace_edit(note, heading_path, text)], **target)


def move(
    vault: Vault, note_id: str, new_id: str, revision: str | None, source: str | None
) -> Reply:
    """Rename a note and respell the links to it and from it."""
    places = NoteFolders(vault.settings)
    with build_lock(vault.store):
        with Transaction() as disk:
            if _was_interrupted(disk, places, note_id, new_id):
                new, updated = places.existing(new_id, source), []
            else:
                old = places.existing(note_id, source)
                read_note(vault.settings, old, revision)
                new = places.vacant(new_id, old.source, leaving=old)
                updated = _move(disk, places, old, new)
        data = new.file.read_bytes()
        reply = publish(vault, Written(new, data, _masked(vault.settings, new, data).shown))
    reply["warnings"] += disk.warnings
    return reply | {"updatedNotes": updated}


def _move(disk: Transaction, places: NoteFolders, old: NotePath, new: NotePath) -> list[str]:
    """Rename a note and respell links in `disk`. Return the ids of the other notes that change."""
    disk.rename(old.file, new.file)
    updated = []
    for place, before, after in Move(NotesOnDisk(places), old, new).rewritten():
        disk.replace(new.file if place == old else places.writable(place).file, before, after)
        updated += [place.id] if place != old else []
    return sorted(updated)


def _was_interrupted(disk: Transaction, places: NoteFolders, *ids: str) -> bool:
    """Whether this very move was asked for before, and has just been finished."""
    return any(
        tuple(NotePath(source, f"{one.removesuffix('.md')}.md").file for one in ids)
        in disk.finished_moves
        for source in places.sources
    )


def _edit(
    vault: Vault,
    edits: Callable[[Markup], list[Edit]],
    note_id: str,
    revision: str | None,
    source: str | None,
    drop_secrets: bool = False,
) -> Reply:
    def place(places: NoteFolders) -> tuple[NotePath, bytes]:
        found = places.existing(note_id, source)
        return found, read_note(vault.settings, found, revision)

    return write(vault, place, edits, drop_secrets)


def write(
    vault: Vault,
    locate: Callable[[NoteFolders], tuple[NotePath, bytes | None]],
    edits: Callable[[Markup], list[Edit]],
    drop_secrets: bool = False,
) -> Reply:
    """Apply `edits` to the masked note that `locate` finds (its bytes, or None if it is new)."""
    settings = vault.settings
    places = NoteFolders(settings)
    # Held throughout, so that no build sees half a write, and the next snapshot is this write's.
    with build_lock(vault.store):
        with Transaction() as disk:
            place, before = locate(places)
            old = _masked(settings, place, before or b"")
            real_edits, new = old.apply(edits(Markup(old.shown)), drop_secrets=drop_secrets)
            data = splice(before or b"", real_edits)
            _check_size(settings, len(data), "The note would be")
            note = Markup(new.shown)
            stubs = stub_places(vault, places, place, old.shown, note)
            if before is None:
                disk.create(place.file, data)
            else:
                disk.replace(place.file, before, data)
            for stub in stubs:
                disk.create(stub.file, templates.stub(stub.id, place.id).encode())
        reply = publish(vault, Written(place, data, new.shown))
        suggestions = suggested_links(vault, place.path, note)
    reply["warnings"] += disk.warnings
    if new.typed_masks > old.typed_masks:
        reply["warnings"].append(
            "A redaction mask was written as plain text: it hides no value of this note."
        )
    return reply | {"createdStubs": [stub.id for stub in stubs], "suggestedLinks": suggestions}


def accepted(settings: Settings, text: str) -> str:
    """Check a caller's text, and return it with plain line ends and no byte-order mark."""
    _check_size(settings, len(text), "The text is")
    if "\0" in text:
        raise BadInput("The text has a NUL character, which Markdown cannot hold.")
    return decode(text.encode())


def _check_size(settings: Settings, size: int, subject: str) -> None:
    if size > (limit := settings.values["index.max_file_bytes"]):
        raise BadInput(
            f"{subject} past the limit of {limit:,} bytes (index.max_file_bytes).",
            hint="Nothing was written.",
        )


def read_note(settings: Settings, place: NotePath, revision: str | None) -> bytes:
    _check_size(settings, place.file.stat().st_size, f"{place.id} is")
    data = place.file.read_bytes()
    if revision is None:
        return data
    if len(revision) < _SHORTEST_REVISION:
        raise BadInput(
            f"A revision is the file's SHA-256, or its first {_SHORTEST_REVISION} digits or more."
        )
    if not sha256(data).hexdigest().startswith(revision.lower()):
        raise BadInput(
            f"{place.id} has changed since that revision, so nothing was written.",
            hint="Read it again and redo the edit. If it reads the same, run `vault index` first.",
        )
    return data


def _masked(settings: Settings, place: NotePath, data: bytes) -> MaskedText:
    try:
        text = without_nuls(decode(data))
    except BadInput as fault:
        raise BadInput(f"{place.id} is not written, because it is {fault.message}.") from None
    if not place.source.redact:
        return MaskedText(text, None)
    # As the build does, so that each mask that a reader saw is one that is known here.
    reading, tables = reading_of(place.source), tables_for(settings)
    parse = partial(parse_document, place.path, sha256="", reading=reading, tables=tables)
    return MaskedText(text, Redactor(detector_for(settings), parse))
