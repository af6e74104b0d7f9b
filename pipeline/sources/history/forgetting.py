"""`vault history clear` and `vault history rewrite`: taking text out of the store for good.

Kept history changes first, in a transaction that also notes that a purge is owed. The purge works
from the difference between kept history and the snapshots, so running again finishes it.
"""

from collections import defaultdict
from contextlib import closing, suppress
from functools import reduce
from typing import Any

import apsw

from fieldvault.core.dates import epoch_of
from fieldvault.core.errors import CandidateRejected, VaultError
from fieldvault.guard.detect import detector_for
from fieldvault.pipeline import embed
from fieldvault.pipeline.build import build, republish
from fieldvault.pipeline.gate import CHECKS, NEVER_FORCED
from fieldvault.pipeline.sources.history import kept, refresh
from fieldvault.pipeline.sources.history.indexing import named_file
from fieldvault.pipeline.sources.history.kept import RUNS_COLUMNS, KeptHistory, runs_from
from fieldvault.pipeline.sources.history.runs import Runs, pack, unpack
from fieldvault.pipeline.store.lock import build_lock
from fieldvault.pipeline.store.retention import clear_candidates, delete_snapshots
from fieldvault.schemas.legacy import old_database
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import Store
from fieldvault.serve.snapshot import Snapshot

PURGE_OWED = "purge_owed"
BEYOND_REACH = (
    "The shell's own file, exported snapshots, backups and an old Command Vault database"
    " were not changed, and may still hold the text."
)


def clear_history(
    settings: Settings, before: str | None = None, source: str | None = None
) -> dict[str, Any]:
    """Forget the commands last run before a date, those of one file, or all."""
    latest = epoch_of(before, "before")
    # An old database has paths as they were typed.
    paths = None if source is None else {str(named_file(source)), source}
    with build_lock(settings.store):
        # What is still waiting to come in would bring the text back.
        if old_database(settings):
            with suppress(CandidateRejected):
                build(settings, embed=False)
        refresh(settings)
        with kept.opened(settings) as history:
            deleted, elsewhere = _clear(history, settings.store, latest, paths)
            if deleted or (before is None and source is None):
                history.note(PURGE_OWED, "yes")
        snapshots = _purge(settings)
    notice = BEYOND_REACH
    if source is not None and not (deleted or snapshots):
        notice = "Nothing matched. `vault history stats` lists the files."
    elif elsewhere:
        notice = f"{elsewhere:,} of these commands stay, as another file has them too. {notice}"
    return {
        "deleted": deleted,
        "filters": {"before": before, "source_file": source},
        "snapshots_deleted": snapshots,
        "notice": notice,
    }


def _clear(
    history: KeptHistory, store: Store, latest: int | None, paths: set[str] | None
) -> tuple[int, int]:
    """Delete the chosen commands. Return their number, and how many another file still has."""
    files = [file for file in history.files() if paths is None or file.path in paths]
    chosen = f"file IN ({', '.join(str(file.number) for file in files)})"
    if latest is not None:
        old = f"SELECT id FROM commands WHERE {chosen} GROUP BY id HAVING max(last) < {latest}"
        chosen += f" AND id IN ({old})"
    rowids, ids, texts = [], set(), set()
    times: dict[int, set[int]] = defaultdict(set)
    had_undated = set()
    for rowid, public, number, text, shown, dated, undated in history.db.execute(
        f"SELECT rowid, id, file, text, shown, times, undated FROM commands WHERE {chosen}"
    ):
        rowids.append(rowid)
        texts |= {text, shown or text}
        if shown != "":
            ids.add(public)
        times[number].update(unpack(dated))
        if undated:
            had_undated.add(number)
    embed.forget(store, texts)
    history.delete(rowids)
    for file in files:
        cleared = pack(sorted(times[file.number].union(unpack(file.cleared_times))))
        undated = file.undated_cleared or file.number in had_undated
        history.save(file._replace(cleared_times=cleared, undated_cleared=undated))
    return len(ids), len(ids & history.ids())


def rewrite_history(settings: Settings, *, confirm: bool = False) -> dict[str, Any]:
    """Make kept history what the current rules show. Without `confirm`, only preview it."""
    with build_lock(settings.store):
        with kept.opened(settings) as history:
            rows: list[Any] = history.db.execute(
                f"SELECT rowid, file, text, shown, {RUNS_COLUMNS} FROM commands"
                " WHERE shown NOT NULL ORDER BY text, file"
            ).fetchall()
            if confirm and rows:
                embed.forget(settings.store, [text for _, _, text, *_ in rows])
                _rewrite(history, rows)
                history.note(PURGE_OWED, "yes")
            doomed = _holders(settings.store, history.ids()) if rows and not confirm else []
        snapshots = _purge(settings) if confirm else doomed
    # The text that is to be masked is a secret, so only what it becomes is shown.
    dropped = [text for _, _, text, shown, *_ in rows if not shown]
    return {
        "applied": confirm,
        "masked": [shown for _, _, _, shown, *_ in rows if shown],
        "dropped": detector_for(settings).redact_each(dropped),
        "snapshots_deleted": snapshots,
    }


def _rewrite(history: KeptHistory, rows: list[Any]) -> None:
    merged: dict[tuple[int, str], list[Runs]] = defaultdict(list)
    for _, number, _, shown, *runs in rows:
        if shown:
            merged[number, shown].append(runs_from(*runs))
    history.delete([row[0] for row in rows])
    for (number, shown), parts in merged.items():
        history.absorb(number, shown, reduce(Runs.plus, parts))


def _purge(settings: Settings) -> list[str]:
    """Delete every snapshot that shows a command which kept history does not."""
    store = settings.store
    with kept.opened(settings) as history:
        if not history.noted(PURGE_OWED):
            return []
        ids = history.ids()
    with kept.connected(store) as db:
        db.execute("VACUUM")  # a page that was split keeps old rows in its unused part
    clear_candidates(store)
    holders = _holders(store, ids)
    current = store.current()
    delete_snapshots(store, [name for name in holders if name != current])
    if current in holders:
        republish(settings, waived=[name for name in CHECKS if name not in NEVER_FORCED])
        delete_snapshots(store, [current])
    with kept.opened(settings) as history:
        history.note(PURGE_OWED, "")
    return holders


def _holders(store: Store, ids: set[int]) -> list[str]:
    def holds(name: str) -> bool:
        try:
            with closing(Snapshot(store.snapshots / name)) as snapshot:
                return any(
                    id_ not in ids for (id_,) in snapshot.db.execute("SELECT id FROM history")
                )
        except (VaultError, apsw.Error):
            return True  # what cannot be read cannot be shown to be clean

    return list(filter(holds, store.snapshot_names()))
