"""xonsh: a JSON file for each session, or one SQLite database."""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from fieldvault.core.errors import BadInput
from fieldvault.core.histfile.database import Query
from fieldvault.core.histfile.entry import Entry, circumstances, entry

START = re.compile(rb'\s*\{\s*"(?:locs|data|cmds)"')
UNFINISHED = None


def sessions_in(folder: Path) -> list[Path]:
    """Return the session files, which count as one history. Any other folder has none."""
    return sorted(folder.glob("xonsh-*.json"))


def parse(data: bytes) -> Iterator[Entry]:
    """Yield the commands. The file holds the session's environment too, which is not read."""
    try:
        document = json.loads(data.decode(errors="replace"))
        session = document.get("data", document)
        for run in session["cmds"]:
            start, end = run["ts"]
            duration = end and (end - start) * 1000
            cwd, name = _bytes(run.get("cwd")), _bytes(session.get("sessionid"))
            known = circumstances(cwd, run.get("rtn"), duration, None, None, name)
            yield entry(_bytes(run["inp"]), b"%d" % start, known)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise BadInput("It is JSON, but not the whole of an xonsh session.") from None


def _bytes(text: str | None) -> bytes:
    return (text or "").encode(errors="replace")


def query(columns: Collection[str]) -> Query | None:
    if "inp" not in columns:
        return None
    known = {"exit_status": "rtn", "duration_ms": "(tse - tsb) * 1000", "session": "sessionid"}
    return Query("xonsh_history", "inp", "tsb", cwd="cwd" if "cwd" in columns else "NULL", **known)
