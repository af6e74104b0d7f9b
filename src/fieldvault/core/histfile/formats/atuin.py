"""atuin: an SQLite database, whose columns have grown over the years."""

from collections.abc import Collection

from fieldvault.core.histfile.database import Query

_ASSISTANTS = ("claude", "codex", "gemini", "copilot", "cursor", "opencode", "aider", "windsurf")
_NAMED_AS_ONE = " OR ".join(f"author LIKE '{name}%'" for name in _ASSISTANTS)
# Without `author_kind` only the name tells, and Claude may be the user's own: `host:claude`.
_SEEMS_ONE = f"({_NAMED_AS_ONE}) AND author != substr(hostname, instr(hostname, ':') + 1)"
_RUNNER = "iif({}, coalesce(author, 'assistant'), NULL)"
# By the column that each needs. Rows from a shell's file have `unknown` and -1.
_OPTIONAL = {
    "cwd": {"cwd": "nullif(cwd, 'unknown')"},
    "exit": {"exit_status": "nullif(exit, -1)"},
    "duration": {"duration_ms": "iif(duration < 0, NULL, duration / 1000000)"},
    "hostname": {"host": "substr(hostname, 1, instr(hostname || ':', ':') - 1)"},
    "session": {"session": "session"},
    "deleted_at": {"alive": "deleted_at IS NULL"},
    "author": {"runner": _RUNNER.format(_SEEMS_ONE)},
    "author_kind": {"runner": _RUNNER.format(f"coalesce(author_kind = 2, {_SEEMS_ONE})")},
}


def query(columns: Collection[str]) -> Query | None:
    if not {"command", "timestamp"} <= {*columns}:
        return None
    present = (stated for column, stated in _OPTIONAL.items() if column in columns)
    known = {name: sql for stated in present for name, sql in stated.items()}
    return Query("history", "command", "timestamp / 1000000000", **known)
