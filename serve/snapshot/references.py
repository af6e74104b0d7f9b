"""`[VAULT/]KIND:ID[@DOCUMENT.REVISION]` or `history:ID[.TIME]`: how a hit is named."""

import re
from typing import NamedTuple

from fieldvault.core.errors import BadInput, NotFound

SEARCH_AGAIN = "Search again for a current reference."
_UNKNOWN_REVISION = "legacy"
_GRAMMAR = (
    r"(?:([^/]{1,100})/)?(chunk|command|script|history|conversation|document):([0-9]{1,18})"
    rf"(?:@([0-9]{{1,18}})\.([0-9a-f]{{64}}|{_UNKNOWN_REVISION}))?"
    r"(?:\.([0-9]{1,10}))?"
)


class Reference(NamedTuple):
    kind: str
    id: int
    document_id: int | None
    sha256: str  # of the document's file; "" if unknown
    vault: str | None  # a federation member's name
    time: int | None = None  # of one run of a command in history


def reference(
    kind: str,
    id: int,
    document_id: int | None = None,
    sha256: str | None = None,
    vault: str | None = None,
    time: int = 0,
) -> str:
    prefix = f"{vault}/" if vault else ""
    suffix = "" if document_id is None else f"@{document_id}.{sha256 or _UNKNOWN_REVISION}"
    return f"{prefix}{kind}:{id}{suffix}" + (f".{time}" if time else "")


def not_indexed(kind: str, id: int) -> NotFound:
    """Return the error for a reference that names nothing in the snapshot."""
    return NotFound(f"No {kind} has the id {id}.", SEARCH_AGAIN)


def parse_reference(text: str) -> Reference:
    parts = re.fullmatch(_GRAMMAR, text.strip())
    if not parts or parts[4 if parts[2] == "history" else 6]:
        raise BadInput(
            f"`{text[:100]}` is not a reference.",
            hint="Pass a hit's `reference` as it came, such as command:123.",
        )
    vault, kind, id_, document_id, revision, time = parts.groups()
    sha256 = "" if revision in (None, _UNKNOWN_REVISION) else revision
    document = int(document_id) if document_id else None
    return Reference(kind, int(id_), document, sha256, vault, int(time) if time else None)
