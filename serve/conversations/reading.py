"""Reading conversations from a snapshot: the list of them, and the turns of one."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

from fieldvault.core.dates import iso_of
from fieldvault.schemas.kinds import CONVERSATION
from fieldvault.schemas.kinds.conversation import ROLES
from fieldvault.serve.search.paging import Record
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.references import not_indexed, reference

_ABOUT = "id, title, client, project, path, started, ended, shape"
_TURN_STARTS = """SELECT min(row) FROM turns WHERE row BETWEEN ? AND ?
    GROUP BY turn ORDER BY 1"""


def conversations(snapshot: Snapshot, limit: int = 50) -> list[Record]:
    """Return what is known of each conversation as a whole, the one last active first."""
    query = f"SELECT {_ABOUT} FROM conversations ORDER BY ended DESC, id LIMIT ?"
    return [_about(*row) for row in snapshot.db.execute(query, (limit,))]


def conversation_of(snapshot: Snapshot, id_: int) -> int:
    """Return the id of the conversation that has this id, or a turn with it."""
    return _locate(snapshot, id_)[0]


def read_conversation(
    snapshot: Snapshot, id_: int, *, start: int = 0, count: int | None = None
) -> Record:
    """Return the conversation that `id_` names, with `count` of its `turns` from number `start`.

    Turns are numbered from 0, and `total` says how many there are. If `id_` is a turn's, `hit` is
    that turn's number.
    """
    conversation, row = _locate(snapshot, id_)
    query = f"SELECT first_row, last_row, {_ABOUT} FROM conversations WHERE id = ?"
    first, last, *about = snapshot.db.execute(query, (conversation,)).get
    starts = [first_row for (first_row,) in snapshot.db.execute(_TURN_STARTS, (first, last))]
    hit = None if row is None else bisect_right(starts, row) - 1
    turns = islice(_turns(snapshot, starts[start], last), count) if start < len(starts) else ()
    return _about(*about) | {"hit": hit, "start": start, "total": len(starts), "turns": [*turns]}


def _locate(snapshot: Snapshot, id_: int) -> tuple[int, int | None]:
    """Return a conversation's id, and the row that `id_` names if it names one."""
    found = snapshot.db.execute(
        "SELECT conversation, row FROM turns WHERE id = ?1"
        " UNION ALL SELECT id, NULL FROM conversations WHERE id = ?1",
        (id_,),
    ).fetchone()
    if found is None:
        raise not_indexed(CONVERSATION.reference, id_)
    conversation, row = found
    return conversation, row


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
