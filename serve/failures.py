"""Which failures a user can cause, and their words, for every interface alike."""

import apsw

from fieldvault.core.errors import VaultError

USER_ERRORS = (VaultError, OSError, apsw.Error)
_DAMAGE = (apsw.CorruptError, apsw.NotADBError, apsw.CantOpenError, apsw.SQLError)


def explain(error: Exception) -> str:
    if isinstance(error, _DAMAGE):
        return (
            f"A database cannot be read: {error}. "
            "Run `vault snapshot rollback` or `vault index --rebuild`."
        )
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return str(error)
