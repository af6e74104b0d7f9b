"""`vault history clear`, `forget` and `rewrite`: taking text out of the store for good.

Kept history changes first, in a transaction that also notes that a purge is owed. The purge works
from the difference between kept history and the snapshots, so running again finishes it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from fieldvault.core.dates import epoch_of
from fieldvault.core.errors import BadInput, CandidateRejected, NotFound
from fieldvault.guard.detect import detector_for
from fieldvault.pipeline.build import build
from fieldvault.pipeline.embed.cache import forget_vectors
from fieldvault.pipeline.sources.history import kept, refresh
from fieldvault.pipeline.sources.history.indexing import named_file
from fieldvault.pipeline.sources.history.kept import KeptHistory
from fieldvault.pipeline.sources.kept import PURGE_OWED
from fieldvault.pipeline.store.promotion import current_snapshot
from fieldvault.pipeline.store.purge import holders, purge, remake
from fieldvault.pipeline.store.repair import changing
from fieldvault.schemas.history import history_id
from fieldvault.schemas.legacy import old_database
from fieldvault.schemas.settings import Settings
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.references import parse_reference

BEYOND_REACH = (
    "The shell's own file, exported snapshots, backups and an old Command Vault database"
    " were not changed, and may still hold the text."
)
_MAX_PATTERN_CHARACTERS = 1000
_RUNS = "SELECT number, file, time, text, coalesce(shown, text) FROM runs"
_FOLDERS = "SELECT DISTINCT cwd FROM history_runs WHERE cwd NOT NULL"


@contextmanager
def _up_to_date(settings: Settings) -> Iterator[None]:
    """Lock the store and take in what is waiting, which would otherwise bring the text back."""
    with changing(settings):
        if old_database(settings):
            with suppress(CandidateRejected):
                build(settings, embed=False)
        refresh(settings)
        yield


def clear_history(
    settings: Settings, before: str | None = None, source: str | None = None
) -> dict[str, Any]:
    """Forget the commands last run before a date, those of one file, or all."""
    latest = epoch_of(before, "before")
    # An old database has paths as they were typed.
    paths = None if source is None else {str(named_file(source)), source}
    with _up_to_date(settings):
        with kept.opened(settings) as history:
            files = [file.number for file in history.files() if not paths or file.path in paths]
            chosen = f"file IN ({', '.join(map(str, files))})"
            if latest is not None:
                text = "coalesce(nullif(shown, ''), text)"
                old = f"GROUP BY 1 HAVING max(time) BETWEEN 1 AND {latest - 1}"
                chosen += f" AND {text} IN (SELECT {text} FROM runs WHERE {chosen} {old})"
            deleted = _forget(history, history.db.execute(f"{_RUNS} WHERE {chosen}").fetchall())
            elsewhere = len(deleted & history.texts())
            if before is None and source is None:
                history.note(PURGE_OWED, "yes")
        snapshots = _purge(settings)
    notice = BEYOND_REACH
    if source is not None and not (deleted or snapshots):
        notice = "Nothing matched. `vault history stats` lists the files."
    elif elsewhere:
        notice = f"{elsewhere:,} of these commands stay, as another file has them too. {notice}"
    return {
        "deleted": len(deleted),
        "filters": {"before": before, "source_file": source},
        "snapshots_deleted": snapshots,
        "notice": notice,
    }


def forget_history(
    settings: Settings,
    references: tuple[str, ...] = (),
    pattern: str | None = None,
    *,
    confirm: bool = False,
) -> dict[str, Any]:
    """Forget the commands that are named, or that a pattern finds. Without `confirm`, list them."""
    ids = {*map(_id_of, references)}
    is_found = None if pattern is None else _finder(pattern)

    def is_chosen(text: str) -> bool:
        return bool(is_found and is_found(text)) or bool(ids and history_id(text) in ids)

    def shown_in(snapshot: Snapshot) -> set[str]:
        return {
            text for (text,) in snapshot.db.execute("SELECT text FROM history") if is_chosen(text)
        }

    with _up_to_date(settings):
        # An older snapshot may hold a command that has left kept history, as atuin's deleted do.
        commands: set[str] = set()

        def holds(snapshot: Snapshot) -> bool:
            commands.update(found := shown_in(snapshot))
            return bool(found)

        snapshots = holders(settings.store, holds)
        with kept.opened(settings) as history:
            rows: Any = history.db.execute(_RUNS)
            runs = [row for row in rows if any(map(is_chosen, {*row[3:]} - {""}))]
            commands |= {shown or text for *_, text, shown in runs}
            unknown = ids - {history_id(text) for text in commands.union(row[3] for row in runs)}
            if unknown and not history.noted(PURGE_OWED):
                raise NotFound(f"No command has the id {min(unknown)}.", "Nothing was forgotten.")
            if confirm and commands:
                _forget(history, runs)
                history.note(PURGE_OWED, "yes")
            elif commands:
                snapshots = _would_go(history, {row[4] for row in runs})
        if confirm:
            snapshots = _purge(settings)
    return {
        "applied": confirm,
        "commands": sorted({*detector_for(settings).redact_each([*commands])}),
        "runs": len(runs),
        "snapshots_deleted": snapshots,
    }


def _id_of(reference: str) -> int:
    named = parse_reference(reference)
    if named.kind != "history" or named.vault:
        raise BadInput(
            f"{reference} is not a command of this store's history, such as history:123."
        )
    return named.id


def _finder(pattern: str) -> Callable[[str], object]:
    """Return a test for a pattern as a regex and as plain text, since a password may be either."""
    import re2

    if not 0 < len(pattern.strip()) <= _MAX_PATTERN_CHARACTERS:
        raise BadInput(f"A pattern has 1 to {_MAX_PATTERN_CHARACTERS:,} characters.")
    options = re2.Options()
    options.log_errors = False
    try:
        search = re2.compile(pattern, options).search
    except (re2.error, UnicodeError):
        return lambda text: pattern in text
    if search(""):  # as `pass|` or `x*` does, which would find every command
        return lambda text: pattern in text
    return lambda text: pattern in text or search(text)


def _forget(history: KeptHistory, runs: list[Any]) -> set[str]:
    """Delete rows of `_RUNS`, have later readings pass over them, and return what they showed."""
    if not runs:
        return set()
    forget_vectors(history.store, {text for run in runs for text in run[3:]})
    history.delete(run[0] for run in runs)
    for file in history.files():
        if times := {time for _, number, time, *_ in runs if number == file.number}:
            file = file._replace(
                bookmark=file.bookmark._replace(running=()),
                cleared_times=file.cleared_times | (times - {0}),
                undated_cleared=file.undated_cleared or 0 in times,
            )
            history.save(file)
    history.has_forgotten = True
    history.note(PURGE_OWED, "yes")
    return {run[4] for run in runs} - {""}


def rewrite_history(settings: Settings, *, confirm: bool = False) -> dict[str, Any]:
    """Make kept history what the current rules show. Without `confirm`, only preview it."""
    with changing(settings):
        with kept.opened(settings) as history:
            changed = "SELECT DISTINCT text, shown FROM runs WHERE shown NOT NULL ORDER BY text"
            rows: list[Any] = history.db.execute(changed).fetchall()
            if confirm and (_mask_folders(history) or rows):
                forget_vectors(settings.store, [text for text, _ in rows])
                history.db.execute(
                    "DELETE FROM runs WHERE shown = '';"
                    "UPDATE runs SET (text, shown) = (shown, NULL) WHERE shown NOT NULL"
                )
                history.note(PURGE_OWED, "yes")
            doomed = _would_go(history, set()) if rows and not confirm else []
        snapshots = _purge(settings) if confirm else doomed
    # The text that is to be masked is a secret, so only what it becomes is shown.
    dropped = [text for text, shown in rows if not shown]
    return {
        "applied": confirm,
        "masked": [shown for _, shown in rows if shown],
        "dropped": detector_for(settings).redact_each(dropped),
        "snapshots_deleted": snapshots,
    }


def _mask_folders(history: KeptHistory) -> bool:
    """Redact the folders of kept runs by today's rules, and return whether any changed."""
    changed = {}
    for file in history.files():
        runs = history.runs("file = ? AND cwd NOT NULL", file.number)
        masked = history.rules.redactions(file.path, (str(run.cwd) for run in runs.values()))
        for number, run in runs.items():
            if masked[str(run.cwd)] != run.cwd:
                changed[number] = run._replace(cwd=masked[str(run.cwd)])
    history.update(changed)
    return bool(changed)


def _holds_more_than(history: KeptHistory, less: set[str]) -> Callable[[Snapshot], bool]:
    """Return a test for a snapshot that shows a command or folder which kept history does not."""
    texts = history.texts() - less
    folders = {cwd for (cwd,) in history.db.execute("SELECT DISTINCT cwd FROM runs")}
    return lambda snapshot: (
        not (
            texts.issuperset(text for (text,) in snapshot.db.execute("SELECT text FROM history"))
            and folders.issuperset(cwd for (cwd,) in snapshot.db.execute(_FOLDERS))
        )
    )


def _would_go(history: KeptHistory, texts: set[str]) -> list[str]:
    return holders(history.store, _holds_more_than(history, texts))


def _purge(settings: Settings) -> list[str]:
    """Delete every snapshot that shows what kept history does not, and name them."""
    with kept.opened(settings) as history:
        if not history.noted(PURGE_OWED):
            return []
        holds, digest = _holds_more_than(history, set()), history.noted("digest")
    with kept.connected(settings.store) as db:
        db.execute("VACUUM")  # a page that was split keeps old rows in its unused part
    deleted = purge(settings, "history", holds)
    # The served snapshot may be clean, and still count forgotten runs or not know of them.
    if (current := current_snapshot(settings.store)) and current.manifest["history"] != digest:
        remake(settings, "history")
    with kept.opened(settings) as history:
        history.note(PURGE_OWED, "")
    return deleted
