"""Scripts from writeups."""

import json
from typing import Any

from fieldvault.core.errors import NotFound
from fieldvault.schemas.kinds import SCRIPT
from fieldvault.serve.search.keyword import Ranking
from fieldvault.serve.search.paging import Pager, Record, hit
from fieldvault.serve.search.scope import Scope
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.snapshot.references import reference

_PREVIEW_LINES = 10
_LANGUAGE_BY_EXTENSION = {
    "py": "python",
    "js": "javascript",
    "ps1": "powershell",
    "sh": "bash",
    "ts": "typescript",
    "rb": "ruby",
    "rs": "rust",
    "pl": "perl",
}


def rank_scripts(
    snapshot: Snapshot,
    query: str | None,
    *,
    language: str | None = None,
    tags: Any = None,
    **filters: Any,
) -> Ranking:
    language = (language or "").strip().lower()
    scope = Scope(
        language=_LANGUAGE_BY_EXTENSION.get(language, language), writeup_tags=tags, **filters
    )
    return Ranking(snapshot, SCRIPT, query, scope.where(snapshot, SCRIPT), repeats="last")


def whole_script(snapshot: Snapshot, script_id: int) -> Record:
    row = snapshot.db.execute("SELECT row FROM scripts WHERE id = ? LIMIT 1", (script_id,)).get
    if row is None:
        raise NotFound(f"No script has the id {script_id}.", "Search again for a current id.")
    return _script(snapshot, row)


def _script(snapshot: Snapshot, row: int) -> Record:
    id_, language, code, purpose, libraries, section, path, line, *source = snapshot.db.execute(
        """SELECT t.id, language, text, purpose, libraries, s.name, path, t.line,
                  filename, writeup_type, challenge_type
           FROM scripts t JOIN sections s USING (document, section)
           JOIN documents d ON d.row = document WHERE t.row = ?""",
        (row,),
    ).get
    return {
        "reference": reference("script", id_),
        "id": id_,
        "language": language,
        "code": code,
        "purpose": purpose,
        "libraries": json.loads(libraries),
        "section": section,
        "source": dict(zip(("file", "type", "challenge_type"), source, strict=True)),
        "path": path,
        "line": line,
    }


def script_record(snapshot: Snapshot, row: int, match_mode: str) -> Record:
    record = _script(snapshot, row)
    del record["section"]
    lines = record.pop("code").rstrip("\n").split("\n", _PREVIEW_LINES)
    preview = [*lines[:_PREVIEW_LINES], *(["..."] if lines[_PREVIEW_LINES:] else [])]
    return record | {"code_preview": "\n".join(preview), "match_mode": match_mode}


def _script_hit(snapshot: Snapshot, row: int, match_mode: str) -> Record:
    record = script_record(snapshot, row, match_mode)
    record["source"]["section"] = None
    return hit("script", record)


def search_scripts(
    vault: Vault, query: str | None, limit: int, max_chars: int, cursor: str | None, **filters: Any
) -> Record:
    pager = Pager(vault, ["scripts", query or "", {k: v for k, v in filters.items() if v}], cursor)
    ranking = rank_scripts(pager.snapshot, query, **filters)
    return pager.ranked_page(
        ranking,
        lambda match: _script_hit(pager.snapshot, match.row, ranking.mode),
        limit,
        max_chars,
    )
