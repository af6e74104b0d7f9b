"""Naming a hit on the command line: by its number in the last list, its reference or its path."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fieldvault.cli.base import Session
from fieldvault.core.errors import NotFound
from fieldvault.schemas.kinds import KINDS
from fieldvault.schemas.settings import absolute
from fieldvault.serve.history.fresh import with_fresh_history
from fieldvault.serve.search.hybrid.federation import LOCAL, member
from fieldvault.serve.search.paging import Record
from fieldvault.serve.search.rows import read_row
from fieldvault.serve.snapshot.references import parse_reference, reference


class Named(NamedTuple):
    reference: str
    line: int | None = None  # of a passage's best sentence, which its reference does not tell


def _file(session: Session) -> Path:
    return session.settings.store.state / "last-hits.json"


def remember(session: Session, hits: list[Record]) -> None:
    """Keep a list's references, without their revisions, so that an edit does not void them."""
    listed = [(re.sub(r"@[\w.]+$", "", hit["reference"]), hit.get("line")) for hit in hits]
    with suppress(OSError):  # a read-only store must not cost the user the search
        _file(session).touch(mode=0o600)
        _file(session).write_text(json.dumps(listed), "utf-8")


def is_hit_number(name: str) -> bool:
    return bool(re.fullmatch("[0-9]{1,4}", name))


def hit_named(session: Session, name: str) -> Named:
    if is_hit_number(name):
        with suppress(OSError, ValueError, LookupError, TypeError):  # any search makes it anew
            return Named(*dict(enumerate(json.loads(_file(session).read_bytes()), 1))[int(name)])
        raise NotFound(f"The last list has no hit {name}.", "Search with `vault find` first.")
    if re.search(r"(?:^\s*|/)[a-z]+:[0-9]", name):
        return Named(name)
    path, _, line = name.rpartition(":")
    has_line = path and re.fullmatch("[1-9][0-9]{0,8}", line)
    return Named(_note_at(session, path if has_line else name), int(line) if has_line else None)


def _note_at(session: Session, name: str) -> str:
    """Return the reference of a note, by its id or by its path from its source or from here."""
    from fieldvault.serve.notes.excerpt import note_named

    file, snapshot = absolute(name), session.vault.snapshot()
    for source in session.settings.store.sources():
        if file.is_relative_to(source.path):
            with suppress(NotFound):
                name = note_named(snapshot, file.relative_to(source.path).as_posix()).id
    try:
        row = note_named(snapshot, name).row
    except NotFound:
        raise NotFound(
            f"`{name[:100]}` is not a reference, a note's path or a hit's number.",
            "Search with `vault find` first.",
        ) from None
    select = "SELECT id FROM documents WHERE row = ?"
    return reference("document", snapshot.db.execute(select, (row,)).get)


def command_at(session: Session, hit: str) -> tuple[str, str | None] | None:
    """Return the text and the purpose of the command that a reference names, if it names one."""
    named = parse_reference(hit)
    vault = member(session.vault, named.vault or LOCAL)
    snapshot = with_fresh_history(vault) if named.kind == "history" else vault.snapshot()
    for kind in KINDS.values():
        if kind.reference == named.kind:
            select = f"SELECT row FROM {kind.table} WHERE id = ? LIMIT 1"
            if (row := snapshot.db.execute(select, (named.id,)).get) is not None:
                text, shown = read_row(snapshot, kind, row)
                if "command" in (kind.reads_as, shown.get("role")):
                    return text, shown.get("purpose")
    return None
