"""Which failures a user can cause, and their words, for every interface alike."""

import apsw

from fieldvault.core.errors import VaultError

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
