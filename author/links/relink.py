"""Respelling links so that each names the same file after a move as it did before."""

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, unquote

from fieldvault.author.edit.markup import Markup
from fieldvault.author.edit.splice import splice
from fieldvault.author.files.paths import NotePath, NotesOnDisk
from fieldvault.core.edits import Edit
from fieldvault.core.errors import BadInput
from fieldvault.core.text import decode
from fieldvault.schemas.links import link_key, link_name, link_names, other_paths, without_suffix
from fieldvault.serve.notes.resolver import Resolver

# The parser says that a link is there, but not where in it, or in which definition, the path is.
_DESTINATION = re.compile(
    r"""(?: \]\( | ^\ {0,3} \[ (?P<label>[^\^\]\n][^\]\n]{0,998}) \]: ) \s*+
    (?: <(?P<bracketed>[^<>\#\n]+) | (?P<bare>(?:[^\s()<\#]|\([^\s()]*+\))++) )""",
    re.MULTILINE | re.VERBOSE,
)
_NEEDS_ESCAPE = re.compile(r"[\s()<>%#?&\\]")
_RELATIVE = ("./", "../")


class Move:
    def __init__(self, notes: NotesOnDisk, old: NotePath, new: NotePath) -> None:
        self._notes, self._old, self._new = notes, old, new
        aliases = notes.aliases
        remaining = {place.path for place in notes.places if place != old}
        self._before = Resolver.of(aliases, aliases)
        self._after = Resolver.of(
            {*remaining, new.path}, aliases | {new.path: aliases.get(old.path, [])}
        )
        # A source with a note of its own at the old path means that one.
        self._unconcerned = {p.source for p in notes.places if p.path == old.path and p != old}
        # Links to other notes matter too: the new name may be nearer to them than their target.
        names = link_names(old.path, aliases.get(old.path, [])) | link_names(new.path, [])
        self._mention = re.compile(rf"(?:{'|'.join(map(re.escape, names))})(?![\w-])")

    def rewritten(self) -> Iterator[tuple[NotePath, bytes, bytes]]:
        """Each note that must change, at its old place, with its bytes before and after."""
        for place, data in self._notes.read():
            text = decode(data)
            may_change = place == self._old or any(
                self._mention.search(link_key(form)) for form in {text, unquote(text)}
            )
            if may_change and place.source not in self._unconcerned:
                note = Markup(text)
                result = splice(data, sorted(self._edits(place, note)))
                self._verify(place, note, note if result == data else Markup(decode(result)))
                if result != data:
                    yield place, data, result

    def _moved(self, path: str) -> str:
        return self._new.path if path == self._old.path else path

    def _edits(self, place: NotePath, note: Markup) -> Iterator[Edit]:
        renamed = {}
        for link in note.links:
            if link.kind != "markdown" and (new := self._respelt(link.target, link.kind, place)):
                start = note.text.index(link.target, note.text.index("[[", link.start) + 2)
                renamed[link.target] = new
                yield Edit(start, start + len(link.target), new)
            elif note.text[link.start] not in "[!":  # in a tag or a shortcode, its span is its path
                written = note.text[link.start : link.end].partition("#")[0]
                if new := self._respelt(link.target, link.kind, place):
                    is_href = note.text.endswith("href=", 0, link.start - 1)
                    yield Edit(
                        link.start, link.start + len(written), _escaped(new) if is_href else new
                    )
        inline = {link.target for link in note.links if link.kind == "markdown"}
        for found in _DESTINATION.finditer(note.text):
            form = "bare" if found["bare"] else "bracketed"
            target, label = unquote(found[form]), found["label"]
            new = self._respelt(target, "markdown", place) if label or target in inline else None
            if not (new or label in renamed) or note.in_code(found.start(form)):
                continue
            if label in renamed and f"][{label}]" not in note.text:  # Foam defines each wiki-link
                yield Edit(*found.span("label"), renamed[label])
            if new:
                escaped = _escaped(new)
                yield Edit(*found.span(form), escaped if form == "bare" or "%" in new else new)

    def _respelt(self, written: str, kind: str, place: NotePath) -> str | None:
        """A link's new target, in the style that it was written in, or None if it can stay."""
        if not written:
            return None
        root, source = place.source.path, self._moved(place.path)
        folder_was, folder = posixpath.dirname(place.path), posixpath.dirname(source)
        slash = "/" * written.endswith("/")
        beside = posixpath.normpath(posixpath.join(folder_was, written))
        note = self._before.resolve(written, place.path, kind)
        is_beside = not note or link_key(beside) in map(link_key, [note, *other_paths(note)])
        if written.startswith(_RELATIVE) and not is_beside:  # from the page's address on a site
            folder_was, folder = without_suffix(place.path), without_suffix(source)
        is_relative = written.startswith(_RELATIVE) or (
            kind == "markdown" and not written.startswith("/") and is_beside
        )
        if note is None:  # perhaps an image, which stays where it is
            is_file = is_relative and os.path.exists(os.path.join(root, beside))
            return (
                _relative(root, beside, folder, written, kind) + slash
                if is_file and folder != folder_was
                else None
            )
        target = self._moved(note)

        def names_target(spelling: str) -> bool:
            return self._after.resolve(spelling, source, kind) == target

        path, name = target, posixpath.basename(target)
        if written.endswith("/") or link_name(written) in map(link_name, other_paths(note)):
            path = (
                [*other_paths(target), target][0]
                if kind == "markdown"
                else name.replace("___", "/")
            )
        if is_relative and (target, folder) != (note, folder_was):
            spellings = [_relative(root, path, folder, written, kind)]
        elif names_target(written) and (target == note or "/" not in written):
            return None
        elif written.startswith("/"):
            spellings = [f"/{path}"]
        else:
            spellings = [*([] if "/" in written else [name]), path, target, f"/{target}"]
        if without_suffix(written) == written:
            spellings = list(map(without_suffix, spellings))
        chosen = next(filter(names_target, (f"{each}{slash}" for each in spellings)), written)
        return None if chosen == written else chosen

    def _verify(self, place: NotePath, before: Markup, after: Markup) -> None:
        source = self._moved(place.path)
        holds = len(before.links) == len(after.links) and all(
            self._after.resolve(new.target, source, new.kind) == self._moved(target)
            for old, new in zip(before.links, after.links, strict=True)
            if (target := self._before.resolve(old.target, place.path, old.kind))
        )
        if not holds or (after.front_matter.error and not before.front_matter.error):
            raise BadInput(
                f"Nothing was moved: a link in {place.id} could not be rewritten.",
                hint="Write that link more plainly, or choose another id.",
            )


def _escaped(path: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda character: quote(character[0]), path)


def _relative(root: str, path: str, folder: str, written: str, kind: str) -> str:
    relative = Path(os.path.relpath(Path(root, path), Path(root, folder))).as_posix()
    needs_dot = (written.startswith("./") or kind != "markdown") and not relative.startswith("../")
    return "./" * needs_dot + relative
