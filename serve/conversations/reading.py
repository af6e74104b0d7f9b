"""Reading conversations from a snapshot: the list of them, and one around a hit."""

from collections.abc import Iterator
from itertools import groupby, islice, takewhile
from operator import itemgetter
from typing import Any

from fieldvault.core.dates import iso_of
from fieldvault.core.errors import NotFound
from fieldvault.schemas.kinds import CONVERSATION
from fieldvault.schemas.kinds.conversation import ROLES
from fieldvault.serve.search.paging import Record
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.references import reference

_ABOUT = "id, title, client, project, path, started, ended, shape"
_TURN_STARTS = """SELECT min(row) FROM turns WHERE row BETWEEN ? AND ?
    GROUP BY turn ORDER BY 1"""


def conversations(snapshot: Snapshot, limit: int = 50, offset: int = 0) -> list[Record]:
    """Return what is known of each conversation as a whole, the one last active first."""
    query = f"SELECT {_ABOUT} FROM conversations ORDER BY ended DESC, id LIMIT ? OFFSET ?"
    return [_about(*row) for row in snapshot.db.execute(query, (limit, offset))]


def conversation_of(snapshot: Snapshot, id_: int) -> int:
    """Return the id of the conversation that has this id, or a turn with it."""
    return _locate(snapshot, id_)[0]


def read_conversation(
    snapshot: Snapshot,
    id_: int,
    *,
    before: int = 100,
    after: int | None = 100,
    start: int | None = None,
) -> Record:
    """Return a conversation with the `turns` around the one that has this id, or from its start.

    Turns are numbered from 0: `hit` is that one's number, `start` that of the first returned, and
    `total` how many there are. Given a `start`, it reads that turn and those `after` it instead.
    """
    about, hit, starts, last = _opened(snapshot, id_)
    centre = max(start if start is not None else hit or 0, 0)
    first = centre if start is not None else max(centre - before, 0)
    count = None if after is None else centre - first + 1 + after
    turns = islice(_turns(snapshot, starts[first], last), count) if first < len(starts) else ()
    return about | {"hit": hit, "start": first, "total": len(starts), "turns": [*turns]}


def _locate(snapshot: Snapshot, id_: int) -> tuple[int, int | None]:
    """Return a conversation's id, and the row that `id_` names if it names one."""
    found = snapshot.db.execute(
        "SELECT conversation, row FROM turns WHERE id = ?1"
        " UNION ALL SELECT id, NULL FROM conversations WHERE id = ?1",
        (id_,),
    ).fetchone()
    if found is None:
        raise NotFound(
            f"No conversation has the id {id_}.", "Search again for a current reference."
        )
    conversation, row = found
    return conversation, row


def _opened(snapshot: Snapshot, id_: int) -> tuple[Record, int | None, list[int], int]:
    conversation, row = _locate(snapshot, id_)
    query = f"SELECT first_row, last_row, {_ABOUT} FROM conversations WHERE id = ?"
    first, last, *about = snapshot.db.execute(query, (conversation,)).get
    starts = [start for (start,) in snapshot.db.execute(_TURN_STARTS, (first, last))]
    hit = None if row is None else sum(1 for _ in takewhile(row.__ge__, starts)) - 1
    return _about(*about), hit, starts, last


def _about(id_: int, *values: Any) -> Record:
    title, client, project, path, started, ended, shape = values
    return {
        "reference": reference(CONVERSATION.reference, id_),
        "title": title,
        "client": client,
        "project": project,
        "path": path,
        "started": iso_of(started or None),
        "ended": iso_of(ended or None),
        "commands": shape[::2].count(ROLES.index("command")),
    }


def _turns(snapshot: Snapshot, first: int, last: int) -> Iterator[Record]:
    rows = snapshot.db.execute(
        "SELECT turn, role, text, id, line, time, cwd, exit_status, duration_ms, runner, purpose"
        " FROM turns WHERE row BETWEEN ? AND ? ORDER BY row",
        (first, last),
    )
    for _, group in groupby(rows, itemgetter(0)):
        (_, role, text, id_, line, time, cwd, *run), *others = group
        rest = "".join(other[2] for other in others)
        turn = {"reference": reference(CONVERSATION.reference, id_), "role": role, "line": line}
        turn |= {"date": iso_of(time or None), "cwd": cwd}
        if role == "command":
            turn |= zip(("exit_status", "duration_ms", "runner", "purpose"), run, strict=True)
            turn["runner"] = turn["runner"] or "user"
        yield turn | (
            {"text": text, "output": rest} if role == "command" else {"text": text + rest}
        )
