"""The tools that read notes. Each takes the checked arguments under their names in the tool."""

from collections.abc import Callable, Mapping
from typing import Any

from fieldvault.core.errors import BadInput
from fieldvault.schemas.tools import notes as tools
from fieldvault.schemas.tools.tool import Tool
from fieldvault.serve.notes import query_log
from fieldvault.serve.notes.answer import Answer
from fieldvault.serve.notes.budget import envelope, size
from fieldvault.serve.notes.contents import outline, rows_by_id, rows_by_title, tour
from fieldvault.serve.notes.excerpt import excerpt, note_named
from fieldvault.serve.notes.glossary import terms_used
from fieldvault.serve.notes.links import backlinks, link_index, resolved_targets, written_targets
from fieldvault.serve.notes.lint import lint
from fieldvault.serve.notes.neighbours import neighbours
from fieldvault.serve.notes.note import Note, each_note, text_of
from fieldvault.serve.search.paging import Cursor
from fieldvault.serve.search.scope import Scope, rows_in
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.tools.operation import Operation

Arguments = Mapping[str, Any]
Reply = dict[str, Any]

_NEIGHBOURS_ROOM = 1000  # at least, however much the passages take


def _read(vault: Vault, given: Arguments) -> Reply:
    snapshot = vault.snapshot()
    note = note_named(snapshot, given["id"])
    terms = terms_used(snapshot, note) if given["resolveJargon"] else []
    part = excerpt(snapshot, note, given["section"], given["offset"] or 0, given["maxChars"])
    return _whole(snapshot, note) | part | {"resolvedTerms": terms}


def _read_with_context(vault: Vault, given: Arguments) -> Reply:
    snapshot = vault.snapshot()
    note = note_named(snapshot, given["id"])
    around, truncated = neighbours(snapshot, [note], given["depth"], given["maxChars"])
    return {"note": _whole(snapshot, note), "neighbors": around, "truncated": truncated}


def _whole(snapshot: Snapshot, note: Note) -> Reply:
    leaving = link_index(snapshot).leaving(note)
    return note.described() | {
        "content": text_of(snapshot, note),
        "links": written_targets(leaving),
        "resolvedLinks": resolved_targets(snapshot, leaving),
        "backlinks": backlinks(snapshot, note),
        "revision": note.sha256,
    }


def _related(vault: Vault, given: Arguments) -> Reply:
    snapshot = vault.snapshot()
    note = note_named(snapshot, given["id"])
    leaving = link_index(snapshot).leaving(note)
    return {
        "forwardLinks": written_targets(leaving),
        "backlinks": backlinks(snapshot, note),
        "resolvedLinks": resolved_targets(snapshot, leaving),
    }


def _list(vault: Vault, given: Arguments) -> Reply:
    question = (tools.LIST.name, given["tag"])
    resumed = Cursor.decode(given["cursor"], question) if given["cursor"] else None
    snapshot = vault.snapshot(resumed.revisions[0] if resumed else None)
    start = resumed.position if resumed else 0
    rows = rows_by_title(snapshot, given["tag"])

    def cursor_at(position: int) -> Reply:
        return {"nextCursor": Cursor((snapshot.revision,), position).encode(question)}

    def page(room: int) -> Reply:
        rest = each_note(snapshot, rows[start:])
        return envelope((note.described() | {"wordCount": note.word_count} for note in rest), room)

    reply = page(given["maxChars"])
    if start + len(reply["results"]) < len(rows):
        reply = page(given["maxChars"] - size(cursor_at(len(rows))))
        reply |= cursor_at(start + len(reply["results"]))
    return reply


def _tour(vault: Vault, given: Arguments) -> Reply:
    snapshot = vault.snapshot()
    wanted, scores = _rows_under(snapshot, given["folder"]), tour(snapshot)
    rows = [row for row in scores if row in wanted][: given["limit"]]
    stops = (
        {
            "id": note.id,
            "title": note.title,
            "summary": note.summary,
            "type": note.type,
            "pageRank": scores[note.row],
            "status": note.status,
        }
        for note in each_note(snapshot, rows)
    )
    return envelope(stops, given["maxChars"])


def _outline(vault: Vault, given: Arguments) -> Reply:
    snapshot = vault.snapshot()
    wanted = _rows_under(snapshot, given["folder"])
    rows = [row for row in rows_by_id(snapshot) if row in wanted]
    return outline(snapshot, rows, given["maxDepth"], given["maxChars"])


def _rows_under(snapshot: Snapshot, folder: str | None) -> set[int]:
    if folder == "":
        raise BadInput("`folder` is empty.", hint="Leave it out to take every folder.")
    return rows_in(snapshot, Scope(folder=folder, include_deprecated=False).notes)


def _lint(vault: Vault, given: Arguments) -> list[Reply]:
    return lint(vault.snapshot(), given["staleDays"], given["staleStubDays"])


def _operation(tool: Tool, answer: Callable[[Vault, Arguments], Any]) -> Operation:
    return Operation(tool, lambda vault, **given: answer(vault, given))


def _search_operation(tool: Tool, present: Callable[[Answer, int], Reply]) -> Operation:
    def answer(vault: Vault, given: Arguments) -> Reply:
        found = Answer(vault, tool, given)
        reply = present(found, given["maxChars"])
        if query_log.is_enabled():
            query_log.record(vault.settings, found.log_entry(reply))
        return reply

    return _operation(tool, answer)


def _within_budget(answer: Answer, max_chars: int) -> Reply:
    return envelope(answer.items(), max_chars, **answer.remarks)


def _with_neighbours(answer: Answer, max_chars: int) -> Reply:
    passages = _within_budget(answer, max_chars)
    chunks = passages["results"]
    room = max(max_chars - size(chunks), _NEIGHBOURS_ROOM)
    around, truncated = answer.neighbours(len(chunks), room)
    return {
        "chunks": chunks,
        "chunksTruncated": passages["truncated"],
        "neighbors": around,
        "truncated": truncated,
        **answer.remarks,
    }


OPERATIONS = (
    _search_operation(tools.SEARCH, _within_budget),
    _search_operation(tools.SEMANTIC_SEARCH, _within_budget),
    _search_operation(tools.SEARCH_CHUNKS, _within_budget),
    _search_operation(tools.SEARCH_CHUNKS_WITH_CONTEXT, _with_neighbours),
    _operation(tools.READ, _read),
    _operation(tools.READ_WITH_CONTEXT, _read_with_context),
    _operation(tools.LIST, _list),
    _operation(tools.RELATED, _related),
    _operation(tools.TOUR, _tour),
    _operation(tools.OUTLINE, _outline),
    _operation(tools.LINT, _lint),
)
