"""Which failures a user can cause, and their words, for every interface alike."""

import os
import re

import apsw

from fieldvault.core.errors import VaultError
from fieldvault.schemas.settings import Settings

USER_ERRORS = (VaultError, OSError, apsw.Error)
REBUILD = (
    "Run `vault index --rebuild`."
    " If an earlier snapshot is sound, `vault snapshot rollback` serves it meanwhile."
)
_DAMAGE = (apsw.CorruptError, apsw.NotADBError, apsw.CantOpenError, apsw.SQLError)


def explain(error: Exception) -> str:
    if isinstance(error, _DAMAGE):
        return f"A database cannot be read: {error}. {REBUILD}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return str(error)


def for_store(settings: Settings, text: str) -> str:
    """Rewrite each `vault ...` in a message so that it acts on this store, from any shell."""
    flags = ["--store", str(settings.store.root)]
    if settings.notes_root:
        is_usual = settings.store.root.parent == settings.notes_root
        flags = [*([] if is_usual else flags), "--vault", str(settings.notes_root)]
    elif settings.database:
        flags += ["--db", str(settings.database)]
    named = f"`vault {' '.join(map(quoted, flags))} "
    return re.sub(r"`vault (?!--(?:store|vault|db) )", lambda _: named, text)


def quoted(word: str) -> str:
    """Return a word as this system's shell needs it typed."""
    import shlex
    import subprocess

    return subprocess.list2cmdline([word]) if os.name == "nt" else shlex.quote(word)
