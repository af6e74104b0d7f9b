"""Where shells keep their history, for `vault history index` with no path."""

import os
import re
from pathlib import Path

from fieldvault.core.errors import BadInput
from fieldvault.schemas.settings import Settings, absolute


def named_file(written: str) -> Path:
    if not written.strip() or re.search("[\0\ud800-\udfff]", written):
        raise BadInput(
            f"The path {written[:200]!a} is empty or is not text.", hint="Nothing was changed."
        )
    return absolute(written)


def history_files(settings: Settings) -> list[Path]:
    """The usual files that exist, and the files among the settings' sources."""
    home = Path.home()
    zsh = Path(os.environ.get("ZDOTDIR") or home)
    # These programs use the XDG folder on macOS too.
    data = Path(os.environ.get("XDG_DATA_HOME") or home / ".local" / "share")
    state = Path(os.environ.get("XDG_STATE_HOME") or home / ".local" / "state")
    roaming = Path(os.environ.get("APPDATA") or home / "AppData" / "Roaming")
    candidates = [
        *(settings.path(source["path"]) for source in settings.values["sources"]),
        Path(os.environ.get("HISTFILE") or home),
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
