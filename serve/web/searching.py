"""A page of `vault_find`, with its matches marked and an address for each hit."""

import re
from collections.abc import Mapping
from typing import Any

from fieldvault.core.terminal import printable
from fieldvault.schemas.kinds import PASSAGE
from fieldvault.serve.notes.note import select_notes
from fieldvault.serve.search.hybrid.federation import member
from fieldvault.serve.search.hybrid.operations import VAULT_FIND
from fieldvault.serve.search.keyword import Ranking
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.web.links import note_address
from fieldvault.serve.web.nodes import Spans, marked

_PAGE = {"limit": 20, "max_chars": 20_000}
_AS_GIVEN = ("mode", "folder", "after", "before", "cursor")
_FENCES_AND_GAPS = re.compile(r"^\s*(?:(?:```|~~~)\S*\s*)?(?:\n|\Z)", re.MULTILINE)
_LINK = re.compile(r"(?<![\w\]])!?\[([^\[\]\n]*)\]\([^()\s]*\)")


def matcher(snapshot: Snapshot, query: str) -> Spans:
    return Ranking(snapshot, PASSAGE, query).highlighter.spans


def search_page(vault: Vault, given: Mapping[str, str]) -> dict[str, Any]:
    query = given.get("q", "")
    arguments: dict[str, Any] = {name: given[name] for name in _AS_GIVEN if given.get(name)}
    arguments |= {f"{name}s": [given[name]] for name in ("kind", "tag") if given.get(name)}
    arguments |= {"query": query, "include_deprecated": "deprecated" in given, **_PAGE}
    page = VAULT_FIND(vault, arguments)
    snapshots = {name: member(vault, name).snapshot(at) for name, at in page["revisions"].items()}
    spans = matcher(next(iter(snapshots.values())), query)
    return {
        "hits": [
            _hit(snapshots[hit["vault"]], hit, query, spans)
            for hit in page["results"]
            if hit["kind"] != "reference"
        ],
        "cursor": page["next_cursor"],
        "meant": page["did_you_mean"],
        "notice": (page["notice"] or "").removeprefix(f"Did you mean: {page['did_you_mean']}?"),
    }


def _hit(snapshot: Snapshot, hit: dict[str, Any], query: str, spans: Spans) -> dict[str, Any]:
    text = printable(hit["snippet"])
    legible = _LINK.sub(r"\1", _FENCES_AND_GAPS.sub("", text)) if hit["kind"] == "passage" else text
    shown = {
        **{key: hit[key] for key in ("kind", "path", "line", "title", "section", "vault")},
        "sources": hit["sources"],
        "snippet": marked([legible.rstrip()], spans),
        "purpose": marked([(hit["purpose"] or "").removesuffix(":")], spans),
        # A clipped command would be copied as another command.
        "copy": text
        if hit["kind"] in ("command", "history") and not hit.get("truncated")
        else None,
    }
    if hit["kind"] == "history":
        return shown
    sha256 = hit["reference"].rpartition(".")[2]
    note = select_notes(snapshot, "path = ? AND sha256 = ?", [hit["path"], sha256])[0]
    address = note_address(note.id, hit["vault"], q=query, line=hit["line"])
    return shown | {"href": address, "status": note.status}
