"""`[VAULT/]KIND:ID[@DOCUMENT.REVISION]`: how a hit is named, so that it can be read later."""

import re
from typing import NamedTuple

from fieldvault.core.errors import BadInput

_UNKNOWN_REVISION = "legacy"
_GRAMMAR = (
    r"(?:([^/]{1,100})/)?(chunk|command|script|history|document):([0-9]{1,18})"
    rf"(?:@([0-9]{{1,18}})\.([0-9a-f]{{64}}|{_UNKNOWN_REVISION}))?"
)


class Reference(NamedTuple):
    kind: str
    id: int
    document_id: int | None
    sha256: str  # of the document's file; "" if unknown
    vault: str | None  # a federation member's name


def reference(
    kind: str,
    id: int,
    document_id: int | None = None,
    sha256: str | None = None,
    vault: str | None = None,
) -> str:
    prefix = f"{vault}/" if vault else ""
    suffix = "" if document_id is None else f"@{document_id}.{sha256 or _UNKNOWN_REVISION}"
    return f"{prefix}{kind}:{id}{suffix}"


def parse_reference(text: str) -> Reference:
    parts = re.fullmatch(_GRAMMAR, text.strip())
    if not parts or (parts[2] == "history" and parts[4]):
        raise BadInput(
            f"`{text[:100]}` is not a reference.",
            hint="Pass a hit's `reference` as it came, such as command:123.",
        )
    vault, kind, id_, document_id, revision = parts.groups()
    sha256 = "" if revision in (None, _UNKNOWN_REVISION) else revision
    return Reference(kind, int(id_), int(document_id) if document_id else None, sha256, vault)
