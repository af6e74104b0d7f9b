"""The terms that glossary notes define, and those of them that a note uses."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from unicodedata import normalize

from fieldvault.core.text import CJK
from fieldvault.serve.notes.budget import shortened
from fieldvault.serve.notes.note import Note, headings_of, select_notes, text_of
from fieldvault.serve.snapshot import Snapshot

_SHORTEST_TERM = 2
_DEFINITION_CHARACTERS = 400
_TERMS_PER_NOTE = 20
_LETTER = re.compile(f"[^\\W{CJK}]")  # those scripts mark no word boundaries


class Term(NamedTuple):
    term: str
    definition: str
    source: str  # the glossary's id
    heading: str | None


def glossary(snapshot: Snapshot) -> list[Term]:
    """Every glossary's terms, in order of id. A term that two of them define is here twice."""
    return snapshot.derived(_terms)


def _terms(snapshot: Snapshot) -> list[Term]:
    terms = []
    for note in select_notes(snapshot, "note_type = 'glossary'"):
        headings = [heading for heading in headings_of(snapshot, note) if heading.level == 2]
        sections = {heading.name.casefold(): heading for heading in reversed(headings)}
        names: dict[str, str] = {}
        for name in [*note.listed("terms"), *(heading.name for heading in headings)]:
            if len(name) >= _SHORTEST_TERM:
                names.setdefault(name.casefold(), name)
        for key, name in names.items():
            section = sections.get(key)
            body = text_of(snapshot, note, section.start, section.end).strip() if section else ""
            definition = shortened(body or note.summary or "", _DEFINITION_CHARACTERS)
            terms.append(Term(name, definition, note.id, section.name if section else None))
    return terms


def terms_used(snapshot: Snapshot, note: Note) -> list[dict[str, Any]]:
    terms = glossary(snapshot)
    if not terms:
        return []
    prose = _folded(_prose(text_of(snapshot, note, note.body_start)))
    settled = {_folded(term.term) for term in terms if term.source == note.id}
    used: list[dict[str, Any]] = []
    for term, definition, source, heading in terms:
        key = _folded(term)
        if key not in settled and next(word_starts(key, prose), None) is not None:
            settled.add(key)
            entry = {"term": term, "definition": definition, "source": source}
            used.append(entry | {"sectionHeading": heading})
        if len(used) == _TERMS_PER_NOTE:
            break
    return used


def word_starts(phrase: str, text: str) -> Iterator[int]:
    """Yield each offset where `phrase` stands as whole words. A pattern would cost far more."""
    start = text.find(phrase)
    while start >= 0:
        end = start + len(phrase)
        if not _LETTER.search(text[start - 1 : start] + text[end : end + 1]):
            yield start
        start = text.find(phrase, start + 1)


def _folded(text: str) -> str:
    return normalize("NFC", text.casefold())


def _prose(markdown: str) -> str:
    """The text outside code and wiki-links. A term may run over the end of a line."""
    import pyromark

    pieces = []
    is_hidden = False
    for event in pyromark.events(markdown, options=pyromark.Options.ENABLE_WIKILINKS):
        match event:
            case {"Start": {"CodeBlock": _} | {"Link": {"link_type": {"WikiLink": _}}}}:
                is_hidden = True
            case {"Start": {"Image": {"link_type": {"WikiLink": _}}}}:
                is_hidden = True
            case {"End": "CodeBlock" | "Link" | "Image"}:
                is_hidden = False
        match event:
            case {"Text": str(text)} if not is_hidden:
                pieces.append(text)
            case _:
                pieces.append(" " if event == "SoftBreak" else "\n")
    return "".join(pieces)
