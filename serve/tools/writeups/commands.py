"""Commands from writeups: searched, filtered by tool, and grouped into suggestions."""

from typing import Any

from fieldvault.core.errors import BadInput
from fieldvault.schemas.kinds import COMMAND
from fieldvault.serve.search.keyword import Ranking
from fieldvault.serve.search.paging import (
    LISTING_CHARS,
    Pager,
    Record,
    describe,
    envelope,
    fill,
    hit,
)
from fieldvault.serve.search.scope import Scope
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.snapshot.references import reference

_SUGGESTED_HITS, _SUGGESTED_TOOLS, _EXAMPLES = 15, 5, 3


def rank_commands(
    snapshot: Snapshot,
    query: str | None,
    *,
    tool: str | None = None,
    tags: Any = None,
    **filters: Any,
) -> Ranking:
    where = Scope(tool_part=tool, writeup_tags=tags, **filters).where(snapshot, COMMAND)
    return Ranking(snapshot, COMMAND, query, where, repeats="last")


def command_record(snapshot: Snapshot, row: int, match_mode: str) -> Record:
    id_, tool, text, template, purpose, path, line, *source = snapshot.db.execute(
        """SELECT t.id, tool, text, template, purpose, path, t.line,
                  filename, writeup_type, s.name, challenge_type
           FROM commands t JOIN sections s USING (document, section)
           JOIN documents d ON d.row = document WHERE t.row = ?""",
        (row,),
    ).get
    return {
        "reference": reference("command", id_),
        "id": id_,
        "tool": tool,
        "raw_command": text,
        "template": template or text,
        "purpose": purpose or None,
        "source": dict(zip(("file", "type", "section", "challenge_type"), source, strict=True)),
        "path": path,
        "line": line,
        "match_mode": match_mode,
    }


def search_commands(
    vault: Vault, query: str | None, limit: int, max_chars: int, cursor: str | None, **filters: Any
) -> Record:
    pager = Pager(vault, ["commands", query or "", {k: v for k, v in filters.items() if v}], cursor)
    ranking = rank_commands(pager.snapshot, query, **filters)
    return pager.ranked_page(
        ranking,
        lambda match: hit("command", command_record(pager.snapshot, match.row, ranking.mode)),
        limit,
        max_chars,
    )


def get_tool_examples(vault: Vault, tool_name: str, purpose: str | None, **rest: Any) -> Record:
    return search_commands(vault, purpose, tool=tool_name, **rest)


def suggestions(ranking: Ranking) -> list[Record]:
    by_tool: dict[str, list[Record]] = {}
    for match in ranking.top(_SUGGESTED_HITS):
        command = command_record(ranking.snapshot, match.row, ranking.mode)
        by_tool.setdefault(command["tool"] or "unknown", []).append(command)
    return [
        {
            "tool": tool,
            "template": commands[0]["template"],
            "explanation": commands[0]["purpose"],
            "examples": [*dict.fromkeys(c["raw_command"] for c in commands)][:_EXAMPLES],
            "sources": [*dict.fromkeys(c["source"]["file"] for c in commands)][:_EXAMPLES],
            "reference": commands[0]["reference"],
        }
        for tool, commands in [*by_tool.items()][:_SUGGESTED_TOOLS]
    ]


def suggest_command(vault: Vault, goal: str, context: dict[str, Any] | None) -> Record:
    if context:
        raise BadInput("`context` must be empty.", "Fill in a template's placeholders yourself.")
    ranking = rank_commands(vault.snapshot(), goal)
    filled = fill(enumerate(suggestions(ranking)), dict, _SUGGESTED_TOOLS, LISTING_CHARS)
    return envelope(filled, None, ranking.snapshot.revision, **describe(ranking))
