"""The text of new notes."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from unicodedata import category, normalize
from urllib.parse import quote

from fieldvault.author.edit.front_matter import block
from fieldvault.core.errors import BadInput
from fieldvault.pipeline.parse.markdown.front_matter import Value
from fieldvault.schemas.notes import GOTCHA_LABELS, REQUIRED_HEADINGS, STUB_TAG

FOLDERS = {
    "adrs": "decisions, each with the alternatives that lost and what follows from it",
    "designs": "how a part is meant to work, before or while it is built",
    "features": "what a feature does, why it exists and how it works",
    "gotchas": "traps that cost someone time: symptom, cause and fix",
    "research": "what was tried, measured or read, and what came of it",
    "go-to-market": "positioning, pricing and launches",
}
_FIRST_TERM = "Term"


def today() -> str:
    return datetime.now(UTC).date().isoformat()


def note_text(fields: Mapping[str, Value], body: str) -> str:
    return f"{block(fields)}\n{body}\n"


def dated() -> dict[str, Value]:
    return dict.fromkeys(("date", "lastVerified"), today())


def stub(note_id: str, linked_from: str) -> str:
    words = re.split(r"[-_\s]+", note_id.rpartition("/")[2])
    title = " ".join(word[0].upper() + word[1:] for word in words if word) or note_id
    fields: dict[str, Value] = {
        **dated(),
        "title": title,
        "type": "overview",
        "status": "draft",
        "description": f"Stub: {title}",
        "summary": "Not written yet.",
        "tags": [STUB_TAG],
    }
    return note_text(fields, f"# {title}\n\nLinked from {_link(linked_from)}.")


def _link(note_id: str) -> str:
    if re.search(r"[#|\[\]`\n]", note_id):  # which a wiki-link cannot spell
        return f"[another note](/{quote(note_id)}.md)"
    return f"[[{note_id}]]"


def slug(title: str) -> str:
    kept = (
        c
        for c in normalize("NFC", title.lower())
        if c in "-_" or c.isspace() or category(c)[0] in "LMN"
    )
    if not (words := "".join(kept).split()):
        raise BadInput("The title needs a letter or a digit to name the file by.")
    return "-".join(words)


def skeleton(folder: str, title: str, note_type: str | None) -> str:
    """A note to fill in. With a type, it has the structure that lint asks of that type."""
    title = " ".join(title.split())
    fields: dict[str, Value] = {"title": title, "date": today(), "description": ""}
    if note_type is None:
        tags: list[Value] = [name for name in folder.split("/")[:2] if name]
        return note_text(fields | {"tags": tags}, f"# {title}")
    fields |= dated() | {
        "type": note_type,
        "status": "current",
        "summary": "",
        "tags": [slug(title)],
    }
    parts = [f"{'#' * level} {name}" for level, name in REQUIRED_HEADINGS.get(note_type, ())]
    if note_type == "gotcha":
        parts = ["## What goes wrong", *(f"**{label}**:" for label in GOTCHA_LABELS)]
    if note_type == "glossary":
        fields["terms"], parts = [_FIRST_TERM], [f"## {_FIRST_TERM}"]
    return note_text(fields, "\n\n".join([f"# {title}", *parts]))


def first_notes(project: str) -> dict[str, str]:
    """Return the text of a new project's two notes, by id."""
    folders = "\n".join(f"- `{name}/`: {purpose}." for name, purpose in FOLDERS.items())
    summary = f"""# Vault Index

Start with [[{project}/overview]]. Each folder holds one kind of note:

{folders}

Link notes as `[[folder/note]]`. `claude-code-vault add` starts a note with the headings of its
type, and `claude-code-vault lint` finds dead links and notes that have gone stale."""
    overview = f"""# Overview

Replace this text with what a newcomer needs first: what the project does and for whom, its main
parts and how they fit together, and how to build, test and release it.

[[{project}/VAULT_SUMMARY]] says where each kind of note belongs."""
    name = project.rpartition("/")[2]

    def text(title: str, description: str, tags: list[Value], body: str) -> str:
        fields: dict[str, Value] = {"title": title, "type": "overview", "date": today()}
        return note_text(fields | {"description": description, "tags": [name, *tags]}, body)

    return {
        f"{project}/VAULT_SUMMARY": text(
            "Vault Index", "Which folder holds each kind of knowledge", ["vault", "index"], summary
        ),
        f"{project}/overview": text(
            "Overview", "What this project does, and how its parts connect", ["overview"], overview
        ),
    }
