"""`vault history index`: import files, then build a snapshot that holds them."""

import json
import os
import re
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from fieldvault.core.dates import epoch_of
from fieldvault.core.errors import BadInput
from fieldvault.core.histfile.formats import tcsh, xonsh
from fieldvault.core.histfile.reading import require_file
from fieldvault.pipeline.build import build
from fieldvault.pipeline.sources.history import digest, kept
from fieldvault.pipeline.sources.history.importing import Tally, import_file
from fieldvault.pipeline.store.promotion import current_snapshot
from fieldvault.pipeline.store.repair import changing
from fieldvault.schemas.environment import variable
from fieldvault.schemas.settings import Settings, absolute
from fieldvault.serve.snapshot.reader import Vault

_SKIPPED = ("blocklist", "duplicate", "short", "before_since", "too_long", "cleared")


def index_history(settings: Settings, path: str | None, since: str | None = None) -> dict[str, Any]:
    """Import one file, or all that are found, and build. Only naming a file undoes a clear."""
    started = time.monotonic()
    earliest = epoch_of(since, "since")
    files = history_files(settings) if path is None else [require_file(named_file(path))]
    if not files:
        raise BadInput(
            "No history file of a shell or of atuin is in its usual place.",
            hint='Name it: vault history index "$HISTFILE"',
        )
    with changing(settings), kept.opened(settings) as history:
        texts = history.texts()
        tallies = [
            import_file(history, file, since=earliest, afresh=path is not None) for file in files
        ]
    added: list[str] = []
    each = []
    for tally in tallies:
        new = (+tally.admitted).keys() - texts
        each.append(_counts(tally, new))
        texts |= new
        added += new
    if settings.store.current() or digest(settings):
        build(settings, embed=has_vectors(settings))
    return {
        "path": os.pathsep.join(map(str, files)),
        **{key: sum(counts[key] for counts in each) for key in each[0]},
        "tools_identified": _tools_among(settings, added) if added else 0,
        "duration_seconds": round(time.monotonic() - started, 2),
        "files": [
            {"path": tally.path, "shell": tally.shell, **counts}
            for tally, counts in zip(tallies, each, strict=True)
        ],
    }


def has_vectors(settings: Settings) -> bool:
    """Return whether the served snapshot is embedded. Only `vault index` starts that."""
    current = current_snapshot(settings.store)
    return bool(current and current.manifest["model"])


def _counts(tally: Tally, added: set[str]) -> dict[str, int]:
    skipped = {**tally.skipped, "duplicate": (+tally.admitted).total() - len(added)}
    return {
        "commands_processed": tally.processed,
        "commands_added": len(added),
        **{f"commands_skipped_{reason}": skipped.get(reason, 0) for reason in _SKIPPED},
        "commands_damaged": tally.damaged,
        "sensitive_redacted": len(added & tally.masked),
    }


def _tools_among(settings: Settings, texts: list[str]) -> int:
    with closing(Vault(settings).snapshot()) as snapshot:
        tools: int = snapshot.db.execute(
            "SELECT count(DISTINCT tool) FROM history"
            " WHERE text IN (SELECT value FROM json_each(?))",
            (json.dumps(texts),),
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
    config = Path(variable("XDG_CONFIG_HOME") or home / ".config")
    atuin = Path(variable("ATUIN_HOME") or home / ".atuin")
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
        *(folder / "history.db" for folder in (data / "atuin", atuin / "data")),
        *(
            folder / "nushell" / name
            for folder in (config, home / "Library" / "Application Support", roaming)
            for name in ("history.txt", "history.sqlite3")
        ),
        data / "xonsh" / "xonsh-history.sqlite",
    ]
    found = [path for path in dict.fromkeys(map(absolute, candidates)) if os.path.isfile(path)]
    # Other programs too keep a `.history`, and only tcsh's has these dates.
    with suppress(OSError), (home / ".history").open("rb") as file:
        found += [absolute(file.name)] * bool(tcsh.MARK.match(file.readline(100)))
    sessions = absolute(data / "xonsh" / "history_json")
    return [*dict.fromkeys(found), *([sessions] if xonsh.sessions_in(sessions) else [])]
