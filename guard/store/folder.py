"""The files of the secrets folder. The first three are also VaultMCP's, byte for byte."""

import json
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from fieldvault.core.durable import locked, private_folder, write_json
from fieldvault.core.errors import NewerFormat, VaultError
from fieldvault.guard.agent.client import folder_path

FORMAT = 1  # of every JSON file that we add
LOCK_SECONDS = 20
START_OVER = "Failing that, `vaultmcp repair --start-over` sets it aside for a new, empty store."


class Damaged(VaultError):
    """A file of the folder is not as we wrote it."""


class Folder(NamedTuple):
    root: Path

    @classmethod
    def current(cls) -> "Folder":
        return cls(Path(folder_path()))

    @property
    def values(self) -> Path:
        return self.root / "store.enc"

    @property
    def wrapped_key(self) -> Path:
        return self.root / "key.enc"

    @property
    def log(self) -> Path:
        return self.root / "audit.log"

    @property
    def anchor(self) -> Path:
        """Where the log ended when we last wrote to it."""
        return self.root / "audit-anchor.json"

    @property
    def ledger(self) -> Path:
        """The aliases that are retired, and those that a hook issued."""
        return self.root / "aliases.json"

    @property
    def redacted_files(self) -> Path:
        """Which aliases may be restored in which file."""
        return self.root / "redacted-files.json"

    @property
    def lock_marker(self) -> Path:
        """The mark that `lock` leaves. While it exists, the keychain is not asked."""
        return self.root / "locked.json"

    def damaged_store(self) -> Damaged:
        return Damaged(
            f"{self.values} does not open: wrong key or tampered store.",
            hint=f"Nothing was changed. Restore it from a backup. {START_OVER}",
        )

    def note_call(self, assistant: str) -> None:
        """Record that an assistant has just called our hook, if the folder can be written."""
        with suppress(OSError):
            (private_folder(self.root) / f"called-by-{assistant}").touch(mode=0o600)

    def last_call(self, assistant: str) -> float | None:
        """Return when an assistant last called our hook, or None if it never has."""
        with suppress(OSError):
            return (self.root / f"called-by-{assistant}").stat().st_mtime
        return None

    def is_initialized(self) -> bool:
        return self.values.exists() or self.wrapped_key.exists()

    def writing(self) -> AbstractContextManager[None]:
        """Lock out other writers. Readers need no lock, for files change by rename."""
        return locked(self.root / "write.lock", LOCK_SECONDS)

    def managing_agent(self) -> AbstractContextManager[None]:
        """Lock the agent's start and stop. Not `writing`, which the agent may need to answer us."""
        return locked(self.root / "agent.lock", LOCK_SECONDS)


def read_record(path: Path, **shape: type) -> dict[str, Any] | None:
    """One of our JSON files, which must hold the keys in `shape`; None if it is absent."""
    try:
        record = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except (ValueError, RecursionError):
        record = None
    if isinstance(record, dict) and isinstance(record.get("format"), int):
        if record["format"] > FORMAT:
            raise NewerFormat(str(path), record["format"], FORMAT)
        if all(isinstance(record.get(key), kind) for key, kind in shape.items()):
            return record
    raise Damaged(f"{path} is damaged.", hint="It holds no values: restore it or delete it.")


def write_record(path: Path, **record: object) -> None:
    write_json(path, {"format": FORMAT, **record})
