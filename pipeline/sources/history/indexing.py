"""`vault history index`: import files, then build a snapshot that holds them."""

import json
import os
import re
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from fieldvault.core.dates import epoch_of
from fieldvault.core.errors import BadInput
from fieldvault.pipeline.build import build
from fieldvault.pipeline.sources.history import digest, kept
from fieldvault.pipeline.sources.history.formats import require_file
from fieldvault.pipeline.sources.history.importing import Tally, import_file
from fieldvault.pipeline.store.lock import build_lock
from fieldvault.pipeline.store.promotion import current_snapshot
from fieldvault.schemas.environment import variable
from fieldvault.schemas.settings import Settings, absolute
from fieldvault.serve.snapshot.reader import Vault


def index_history(settings: Settings, path: str | None, since: str | None = None) -> dict[str, Any]:
    """Import one file, or all that are found, and build. Only naming a file undoes a clear."""
    started = time.monotonic()
    earliest = epoch_of(since, "since")
    files = history_files(settings) if path is None else [require_file(named_file(path))]
    if not files:
        raise BadInput(
            "No history file of zsh, bash, fish, PowerShell or atuin is in its usual place.",
            hint='Name it: vault history index "$HISTFILE"',
        )
    with build_lock(settings.store), kept.opened(settings) as history:
        tallies = [
            import_file(history, file, since=earliest, afresh=path is not None) for file in files
        ]
    added = [id_ for tally in tallies for id_ in tally.added]
    if settings.store.current() or digest(settings):
        build(settings, embed=has_vectors(settings))
    return {
        "path": os.pathsep.join(map(str, files)),
        **_counts(tallies),
        "tools_identified": _tools_among(settings, added) if added else 0,
        "duration_seconds": round(time.monotonic() - started, 2),
        "files": [{"path": one.path, "shell": one.shell, **_counts([one])} for one in tallies],
    }


def has_vectors(settings: Settings) -> bool:
    """Return whether the served snapshot is embedded. Only `vault index` starts that."""
    current = current_snapshot(settings.store)
    return bool(current and current.manifest["model"])


def _counts(tallies: list[Tally]) -> dict[str, int]:
    each = [
        {
            "commands_processed": tally.processed,
            "commands_added": len(tally.added),
            "commands_skipped_blocklist": tally.trivial,
            "commands_skipped_duplicate": tally.duplicate,
            "commands_skipped_short": tally.short,
            "commands_skipped_before_since": tally.too_early,
            "commands_skipped_too_long": tally.too_long,
            "commands_skipped_cleared": tally.cleared,
            "commands_damaged": tally.damaged,
            "sensitive_redacted": tally.redacted,
        }
        for tally in tallies
    ]
    return {key: sum(counts[key] for counts in each) for key in each[0]}


def _tools_among(settings: Settings, ids: list[int]) -> int:
    with closing(Vault(settings).snapshot()) as snapshot:
        tools: int = snapshot.db.execute(
            "SELECT count(DISTINCT tool) FROM history WHERE id IN (SELECT value FROM json_each(?))",
            (json.dumps(ids),),
        ).get
    return tools


def named_file(written: str) -> Path:
    """Return the absolute path of a history file as the user wrote it."""
    if not written.strip() or re.search("[\0\ud800-\udfff]", written):
        raise BadInput(
            f"The path {written[:200]!a} is empty or is not text.", hint="Nothing was changed."
        )
    return absolute(written)


def history_files(settings: Settings) -> list[Path]:
    """Return the usual files that exist, and the files among the settings' sources."""
    home = Path.home()
    zsh = Path(variable("ZDOTDIR") or home)
    # These programs use the XDG folder on macOS too.
    data = Path(variable("XDG_DATA_HOME") or home / ".local" / "share")
    state = Path(variable("XDG_STATE_HOME") or home / ".local" / "state")
    roaming = Path(variable("APPDATA") or home / "AppData" / "Roaming")
    candidates = [
        *(settings.path(source["path"]) for source in settings.values["sources"]),
        Path(variable("HISTFILE") or home),
        *(
            folder / name
            for folder in (zsh, home)
            for name in (".zsh_history", ".histfile", ".zhistory")
        ),
        state / "zsh" / "history",
        home / ".bash_history",
        state / "bash" / "history",
        *sorted((data / "fish").glob("*_history")),
        *sorted((data / "powershell" / "PSReadLine").glob("*_history.txt")),
        *sorted((roaming / "Microsoft/Windows/PowerShell/PSReadLine").glob("*_history.txt")),
        data / "atuin" / "history.db",
    ]
    return [path for path in dict.fromkeys(map(absolute, candidates)) if os.path.isfile(path)]
