"""Settings come from flags, then the environment, then one TOML file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, get_args

from fieldvault.core.errors import BadInput
from fieldvault.schemas.environment import variable
from fieldvault.schemas.fields import Field, check_all
from fieldvault.schemas.formats import ON_REQUEST
from fieldvault.schemas.records import Mode
from fieldvault.schemas.store import NOTES_STORE, Store, data_folder

_POOLINGS = ("mean", "cls", "last", "max")
OLD_DEFAULT = "~/.local/share/command-vault/vault.db"
FIELDS = (
    Field("store", "string", "The store's folder, unless a flag or a variable names one."),
    Field(
        "sources",
        "array",
        "Folders to index: `path`, `mode`, `redact`, `include`.",
        [],
        items="object",
    ),
    Field("index.ignore", "array", "Patterns to leave out, as in .gitignore.", []),
    Field("index.follow_symlinks", "boolean", "Follow links to folders, each once.", False),
    Field("index.max_file_bytes", "integer", "Larger notes are skipped.", 20_000_000, minimum=1),
    Field("index.workers", "integer", "Parsing processes; one a core by default.", minimum=1),
    Field("index.tables", "array", "Files that add tools and techniques.", []),
    Field("redaction.rules", "array", "Rules to add.", [], items="object"),
    Field("redaction.exceptions", "array", "Patterns for values that are never secrets.", []),
    Field("history.trivial", "array", "Commands to drop, in place of the built-in list."),
    Field("conversations.exclude", "array", "Projects whose conversations are left out.", []),
    Field("gate.test_command", "array", "A program and its arguments, to test each candidate."),
    Field("gate.gold_set", "string", "Questions with known answers, to evaluate each candidate."),
    Field("snapshots.keep", "integer", "Snapshots to retain besides pinned ones.", 5, minimum=1),
    Field("embedding.enabled", "boolean", "Embed after the keyword snapshot.", True),
    Field("embedding.model", "string", "A hub name or a folder.", "Xenova/all-MiniLM-L6-v2"),
    Field("embedding.backlog_seconds", "number", "For old history, in each build.", 60, minimum=0),
    Field("embedding.endpoint", "string", "An OpenAI-compatible server that runs the model."),
    Field("embedding.pooling", "string", "In place of the model's own.", enum=_POOLINGS),
    Field("embedding.query_prefix", "string", "Put before a query, in place of the model's own."),
    Field("embedding.document_prefix", "string", "Put before what is indexed, likewise."),
    Field(
        "embedding.reranker",
        "string",
        "The cross-encoder behind `rerank`: a hub name or a folder.",
        "cross-encoder/ms-marco-MiniLM-L6-v2",
    ),
    Field("hyde.model", "string", "The model that `--hyde` asks.", "claude-haiku-4-5-20251001"),
    Field("secrets.fail_closed", "boolean", "Block a tool call when the guard fails.", False),
)
SOURCE_FIELDS = (
    Field("path", "string", required=True),
    Field("mode", "string", default="unified", enum=get_args(Mode)),
    Field("redact", "boolean", default=True),
    Field("include", "array", enum=ON_REQUEST),
)


class Settings(NamedTuple):
    store: Store
    values: Mapping[str, Any]  # by the names in FIELDS
    file: Path  # need not exist
    notes_root: Path | None = None  # the folder of --vault or VAULT_DIR
    database: Path | None = None  # the path of --db or VAULT_DB

    def path(self, written: str) -> Path:
        """A path from the settings file, where a relative one starts at that file's folder."""
        return absolute(self.file.parent / os.path.expanduser(written))

    def overriding(self, values: Mapping[str, Any]) -> "Settings":
        return self._replace(values={**self.values, **values})

    @property
    def workers(self) -> int:
        """How many cores a build may use: as set, or else all that this process may run on."""
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return int(self.values["index.workers"] or cores or 1)

    def with_built_in_rules(self) -> "Settings":
        """Return the settings without the user's own redaction rules."""
        return self.overriding({"redaction.rules": []})


def absolute(path: str | Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def settings_file() -> Path:
    if named := variable("VAULT_CONFIG"):
        return absolute(named)
    import platformdirs

    return platformdirs.user_config_path("fieldvault", appauthor=False) / "config.toml"


def load_settings(
    *, store: str | None = None, db: str | None = None, vault: str | None = None
) -> Settings:
    """Read the settings, and choose the store.

    The arguments are the flags of the same names. Any of them outranks all three variables.
    """
    file = settings_file()
    values = _read(file)
    if embed := variable("VAULT_EMBED"):
        values["embedding.enabled"] = embed.lower() not in ("0", "false", "no", "off")
    if not (store or db or vault):
        store, db, vault = map(variable, ("VAULT_STORE", "VAULT_DB", "VAULT_DIR"))
    notes_root = absolute(vault) if vault else None
    database = absolute(db) if db else None
    if store:
        root = absolute(store)
    elif notes_root:
        root = absolute(variable("VAULT_CACHE_DIR") or notes_root / NOTES_STORE)
    elif database and database != absolute(OLD_DEFAULT):
        root = _beside(database)
    else:
        # Command Vault's quick start names its default path to the server and not to `index`.
        # Both mean one store: the usual one, unless only the other has been built.
        usual, beside = usual_store(file, values), _beside(absolute(OLD_DEFAULT))
        is_built = Store(beside).pointer.exists()
        root = beside if is_built and (database or not Store(usual).pointer.exists()) else usual
    return Settings(Store(root), values, file, notes_root, database)


def _beside(database: Path) -> Path:
    return Path(f"{database}.fieldvault")


def usual_store(file: Path, values: Mapping[str, Any]) -> Path:
    """Return the folder of the store that no flag or variable names."""
    stated = values["store"]
    return absolute(file.parent / os.path.expanduser(stated) if stated else data_folder() / "store")


def _read(file: Path) -> dict[str, Any]:
    if not file.exists():
        if variable("VAULT_CONFIG"):
            raise BadInput(f"VAULT_CONFIG names {file}, which does not exist.")
        return check_all(FIELDS, {})
    import tomllib

    from fieldvault.core.text import decode

    try:
        flat: dict[str, Any] = {}
        for key, value in tomllib.loads(decode(file.read_bytes())).items():
            if isinstance(value, dict):
                flat.update({f"{key}.{name}": inner for name, inner in value.items()})
            else:
                flat[key] = value
        values = check_all(FIELDS, flat, "setting")
        values["sources"] = [check_all(SOURCE_FIELDS, s, "source key") for s in values["sources"]]
    except (tomllib.TOMLDecodeError, BadInput) as error:
        raise BadInput(f"The settings in {file} cannot be used: {error}") from None
    return values
