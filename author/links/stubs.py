"""A placeholder note for each wiki-link that leads nowhere."""

import posixpath
import re
from contextlib import suppress
from pathlib import Path

import apsw

from fieldvault.author.edit.markup import Markup
from fieldvault.author.files.paths import NoteFolders, NotePath, NotesOnDisk
from fieldvault.core.errors import BadInput, VaultError
from fieldvault.guard.detect import MASK_PATTERN
from fieldvault.serve.notes.links import link_index, names_attachment
from fieldvault.serve.notes.resolver import Resolver
from fieldvault.serve.snapshot.reader import Vault

MAX_STUBS = 100
_PLAIN_ID = re.compile(r"[^\W_][\w/-]*")


def stub_places(
    vault: Vault, places: NoteFolders, note: NotePath, before: str, after: Markup
) -> list[NotePath]:
    """Return where stubs go for a note's dead wiki-links.

    The write is refused if a link that it adds can have no stub. An older such link is left dead.
    """
    targets = list(
        dict.fromkeys(
            link.target
            for link in after.links
            if link.kind == "wiki"
            and link.start >= after.front_matter.end
            and not (names_attachment(link.target) or MASK_PATTERN.search(link.target))
        )
    )
    with suppress(VaultError, apsw.Error):  # a snapshot, if there is one, settles most links
        targets = _dead(targets, link_index(vault.snapshot()).resolver, note)
    older = {link.target for link in Markup(before).links} if targets else set()
    # In Obsidian a link is often left dead on purpose, and an unrelated edit should leave it so.
    in_obsidian = Path(note.source.path, ".obsidian").is_dir()
    targets = [t for t in targets if t not in older or (_PLAIN_ID.fullmatch(t) and not in_obsidian)]
    if targets:
        aliases = NotesOnDisk(places).aliases | {note.path: after.aliases}
        targets = _dead(targets, Resolver.of(aliases, aliases), note)
    added = [target for target in targets if target not in older]
    if len(added) > MAX_STUBS:
        raise BadInput(f"Nothing was written: it would make more than {MAX_STUBS} stubs.")
    wanted = {target: _place_for(target, places, note) for target in added}
    for target in [target for target in targets if target in older][: MAX_STUBS - len(added)]:
        with suppress(BadInput):
            wanted[target] = _place_for(target, places, note)
    # `[[log]]`, `[[Log]]` and `[[p/log]]` are all served by the one with the longest path.
    stubs: list[NotePath] = []
    for target in sorted(wanted, key=lambda target: -wanted[target].path.count("/")):
        if _dead([target], Resolver.of(stub.path for stub in stubs), note):
            stubs.append(wanted[target])
    return list(dict.fromkeys(place for place in wanted.values() if place in stubs))


def _dead(targets: list[str], resolver: Resolver, note: NotePath) -> list[str]:
    return [target for target in targets if resolver.resolve(target, note.path) is None]


def _place_for(target: str, places: NoteFolders, note: NotePath) -> NotePath:
    note_id = target.removeprefix("/")
    if target.startswith(("./", "../")):
        note_id = posixpath.normpath(posixpath.join(posixpath.dirname(note.path), target))
    try:
        if not _PLAIN_ID.fullmatch(note_id.removesuffix(".md")):
            raise BadInput("A stub's id has only letters, digits, `/`, `_` and `-`.")
        return places.vacant(note_id, note.source)
    except BadInput as refusal:
        raise BadInput(
            f"Nothing was written: [[{target}]] names no note, and no stub can be made for it. "
            f"{refusal.message}",
            hint="Correct the link, create that note first, or put the link in backticks.",
        ) from None
