"""A page of `vault_find`, with its matches marked and an address for each hit."""

import re
from collections.abc import Mapping
from datetime import datetime
from textwrap import dedent
from urllib.parse import urlencode

from fieldvault.core.terminal import printable
from fieldvault.schemas.formats import has_lines
from fieldvault.schemas.kinds import KINDS, PASSAGE
from fieldvault.serve.failures import for_store
from fieldvault.serve.history.fresh import with_fresh_history
from fieldvault.serve.notes.note import select_notes
from fieldvault.serve.search.hybrid.federation import LOCAL, member
from fieldvault.serve.search.hybrid.operations import VAULT_FIND
from fieldvault.serve.search.keyword import Ranking
from fieldvault.serve.search.paging import Record
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.web.commands import command_named
from fieldvault.serve.web.nodes import Node, Spans, element, marked, wrapped
from fieldvault.serve.web.render.code import Painter
from fieldvault.serve.web.render.links import note_address

_PAGE = {"limit": 20, "max_chars": 20_000}
_AS_GIVEN = ("mode", "folder", "after", "before", "tool", "cwd", "outcome", "runner", "cursor")
_SHOWN = ("kind", "reference", "path", "line", "title", "section", "vault", "sources", "date")
_CIRCUMSTANCES = ("role", "cwd", "exit_status", "runner")
_CODE_SPAN = re.compile(r"`[^`\n]+`")


def matcher(snapshot: Snapshot, query: str) -> Spans:
    return Ranking(snapshot, PASSAGE, query).highlighter.spans


def search_page(vault: Vault, given: Mapping[str, str]) -> Record:
    query = given.get("q", "")
    arguments: Record = {name: given[name] for name in _AS_GIVEN if given.get(name)}
    arguments |= {f"{name}s": [given[name]] for name in ("kind", "tag") if given.get(name)}
    arguments |= {"query": query, "include_deprecated": "deprecated" in given, **_PAGE}
    page = VAULT_FIND(vault, arguments)
    snapshots = {name: member(vault, name).snapshot(at) for name, at in page["revisions"].items()}
    spans, painter = matcher(next(iter(snapshots.values())), query), Painter()
    hits = []
    for hit in (hit for hit in page["results"] if hit["kind"] != "reference"):
        is_typed = hit["kind"] == "history"  # perhaps since the last build
        name = hit["vault"]
        snapshot = with_fresh_history(member(vault, name)) if is_typed else snapshots[name]
        hits.append(
            {key: hit.get(key) for key in (*_SHOWN, *_CIRCUMSTANCES)}
            | {"body": marked(_body(snapshot, hit, painter, spans), spans)}
            | {"purpose": marked(_with_code((hit["purpose"] or "").removesuffix(":")), spans)}
            | _place(snapshot, hit, query)
        )
    notice = (page["notice"] or "").removeprefix(f"Did you mean: {page['did_you_mean']}?")
    return {
        "hits": hits,
        "cursor": page["next_cursor"],
        "meant": page["did_you_mean"],
        "notice": for_store(vault.settings, notice),
    }


def _body(snapshot: Snapshot, hit: Record, painter: Painter, spans: Spans) -> list[Node]:
    reads_as, text = hit.get("role") or KINDS[hit["kind"]].reads_as, printable(hit["snippet"])
    if reads_as == "command":  # read again, since a clipped one would be copied as another command
        command = command_named(snapshot, hit["reference"])
        return [element("div", {"class": "code"}, painter.command(command))]
    if reads_as in ("script", "output"):
        lines = [line for line in text.split("\n") if line.strip()]
        first = max(next((at for at, line in enumerate(lines) if spans(line)), 0) - 1, 0)
        excerpt = element("pre", {"class": "excerpt"}, dedent("\n".join(lines[first:])))
        return [element("div", {"class": "code"}, excerpt)]
    return [] if text == hit["section"] else [element("p", {"class": "snippet"}, *_with_code(text))]


def _with_code(text: str) -> list[Node]:
    spans = (found.span() for found in _CODE_SPAN.finditer(text))
    return wrapped(text, spans, lambda written: element("code", None, written[1:-1]))


def _place(snapshot: Snapshot, hit: Record, query: str) -> Record:
    """Return the address at which a hit is read, and what its note adds to it."""
    if hit["kind"] == "conversation":
        return {"href": f"/conversation?{urlencode({'at': hit['reference'], 'q': query})}"}
    if hit["kind"] == "history":
        day = hit["date"] and datetime.fromisoformat(hit["date"]).astimezone().date()
        place = {"day": day, "at": hit["reference"], "vault": hit["vault"]}
        stated = {key: value for key, value in place.items() if value and value != LOCAL}
        return {"href": f"/timeline?{urlencode(stated)}"}
    sha256 = hit["reference"].rpartition(".")[2]
    note = select_notes(snapshot, "path = ? AND sha256 = ?", [hit["path"], sha256])[0]
    return {
        "href": note_address(note.id, hit["vault"], q=query, line=hit["line"]),
        "status": note.status,
        "line": hit["line"] if has_lines(note.path) else None,
    }
