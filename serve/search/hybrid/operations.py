"""`vault_find`: arguments in, one page out."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping
from itertools import islice
from typing import Any

from fieldvault.core.errors import BadInput, NoSnapshot
from fieldvault.schemas.kinds import HISTORY
from fieldvault.schemas.tools.find import FIND
from fieldvault.serve.failures import USER_ERRORS
from fieldvault.serve.history.fresh import notice_of, with_fresh_history
from fieldvault.serve.history.questions import runs_asked
from fieldvault.serve.search.hybrid.answer import Answer
from fieldvault.serve.search.hybrid.empty import causes
from fieldvault.serve.search.hybrid.federation import LOCAL, members
from fieldvault.serve.search.hybrid.records import record
from fieldvault.serve.search.keyword.query import parse_query
from fieldvault.serve.search.paging import Cursor, Record, envelope, fill
from fieldvault.serve.search.scope import Scope
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.tools.operation import Operation

MAX_HYPOTHETICAL_CHARS = 4000
_WORDS_NAMED = 3
_ABSENT = "absent"  # in a cursor, in place of the revision of a vault that could not be read
_DRAFT = "~"  # in a cursor, before what HyDE drafted: a second draft would rank differently


def find(
    vault: Vault,
    *,
    query: str | None,
    mode: str,
    vaults: list[str] | None,
    rerank: bool,
    hypothetical: str | None,
    hyde: bool,
    limit: int,
    max_chars: int,
    cursor: str | None,
    **filters: Any,
) -> Record:
    query, scope = query or "", Scope(**filters)
    _check(query, hypothetical or "", scope.is_filtered)
    searched = members(vault, vaults)
    place, _, packed_draft = (cursor or "").partition(_DRAFT)
    question = ["find", query, mode, scope.key, [*searched], rerank, hypothetical, hyde]
    resumed = Cursor.decode(place, [*question, packed_draft]) if cursor else None
    snapshots, notices = _snapshots(searched, resumed, HISTORY in scope.kinds)
    words = query
    if asked := runs_asked(query, snapshots.values(), filters):
        words, scope = asked.words, asked.scope
        notices.append(asked.notice)
    answer = Answer(
        vault.settings,
        snapshots,
        words,
        scope,
        mode=mode,
        rerank=rerank,
        hypothetical=hypothetical or urlsafe_b64decode(packed_draft).decode(),
        hyde=hyde and not resumed,
    )
    positioned = islice(enumerate(answer.hits), resumed.position if resumed else 0, None)
    filled = fill(positioned, lambda hit: record(hit, answer.searches), limit, max_chars)
    revisions = {name: snapshot.revision for name, snapshot in snapshots.items()}
    next_cursor = None
    if filled.next_position is not None:
        draft = "" if hypothetical else urlsafe_b64encode(answer.hypothetical.encode()).decode()
        bound = tuple(snapshots[n].view if n in snapshots else _ABSENT for n in searched)
        next_cursor = Cursor(bound, filled.next_position).encode([*question, draft])
        next_cursor += f"{_DRAFT}{draft}" if draft else ""
    unmatched, meant = answer.unmatched_words()
    undated = sum(map(scope.undated, snapshots.values()))
    is_weak = bool(filled.records) and answer.is_weak
    nothing = "Nothing that passes the filters" if scope.is_filtered else "No note"
    notices = [
        f"Did you mean: {meant}?" if meant else "",
        f"{nothing} has {_listed(unmatched)}." if unmatched and not meant else "",
        "Nothing is a good match; these are the nearest." if is_weak else "",
        *(() if filled.records else causes(scope, snapshots.values())),
        f"The dates left out {undated:,} undated note{'s' * (undated > 1)}." if undated else "",
        *notices,
        *answer.notices,
        *filter(None, map(notice_of, snapshots.values())),
    ]
    return envelope(
        filled,
        next_cursor,
        next(iter(revisions.values())),
        query=query,
        match_mode="any_terms" if words.strip() else "filtered",
        unmatched_terms=unmatched,
        unmatched_query_terms=unmatched,
        notice=" ".join(filter(None, notices)) or None,
        did_you_mean=meant,
        weak=is_weak,
        undated=undated,
        mode=answer.mode,
        reranked=answer.reranked,
        hypothetical=answer.hypothetical or None,
        revisions=revisions,
    )


def _listed(words: list[str]) -> str:
    more = " and others" if words[_WORDS_NAMED:] else ""
    return " or ".join(f"`{word[:100]}`" for word in words[:_WORDS_NAMED]) + more


def _check(query: str, hypothetical: str, is_filtered: bool) -> None:
    if not (query.strip() or is_filtered):
        raise BadInput("The query is empty.", "Give a question, a few words, or a filter.")
    parse_query(query)  # refuses one that is too long, before a model is loaded
    if len(hypothetical) > MAX_HYPOTHETICAL_CHARS:
        raise BadInput(f"`hypothetical` is longer than {MAX_HYPOTHETICAL_CHARS:,} characters.")


def _snapshots(
    vaults: Mapping[str, Vault], resumed: Cursor | None, with_history: bool
) -> tuple[dict[str, Snapshot], list[str]]:
    """Open each vault's snapshot. A first page skips one that fails, as later ones must."""
    opened = with_fresh_history if with_history else Vault.snapshot
    if resumed:
        bound = zip(vaults.items(), resumed.revisions, strict=False)
        return {
            name: opened(v, revision) for (name, v), revision in bound if revision != _ABSENT
        }, []
    snapshots, failures = {}, {}
    for name, vault in vaults.items():
        try:
            snapshots[name] = opened(vault)
        except USER_ERRORS as error:
            failures[name] = error
    if not snapshots:
        raise next(iter(failures.values()))
    if isinstance(failures.get(LOCAL), NoSnapshot):
        del failures[LOCAL]  # a store may exist only to federate others
    return snapshots, [f"The vault `{name}` was left out. {why}" for name, why in failures.items()]


VAULT_FIND = Operation(FIND, find)
OPERATIONS = (VAULT_FIND,)
