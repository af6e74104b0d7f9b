"""The encrypted map of aliases to values."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count

from fieldvault.core.durable import durable_write
from fieldvault.core.errors import NotFound, VaultError
from fieldvault.guard.store import audit
from fieldvault.guard.store.folder import Damaged, Folder, read_record, write_record
from fieldvault.guard.store.sealing import seal, unseal


class SecretStore:
    """An open store. `values` is replaced, never edited, so it can be the key of a cache."""

    def __init__(self, folder: Folder, master: bytes) -> None:
        self.folder = folder
        self._master = master
        self._box: bytes | None = None
        self.values: Mapping[str, str] = {}
        self.found: frozenset[str] = frozenset()  # the aliases that a hook issued
        self._retired: frozenset[str] = frozenset()
        self.refresh()

    def refresh(self) -> None:
        """See what other processes have written."""
        try:
            box = self.folder.values.read_bytes()
        except FileNotFoundError:
            if self._box is not None:
                raise VaultError(f"{self.folder.values} has disappeared.") from None
            return
        if box != self._box:
            self._read_ledger()
            self.values, self._box = self._opened(box), box

    def _opened(self, box: bytes) -> dict[str, str]:
        with suppress(ValueError):
            values = json.loads(unseal(self._master, box) or b"") or {}
            if isinstance(values, dict) and all(isinstance(v, str) for v in values.values()):
                return values
        raise self.folder.damaged_store()

    def _read_ledger(self) -> bool:
        """Load the ledger, or return False. Damage to it must not keep anyone from a value."""
        with suppress(Damaged, TypeError):
            if ledger := read_record(self.folder.ledger, retired=list, found=list):
                self._retired, self.found = frozenset(ledger["retired"]), frozenset(ledger["found"])
                return True
        return False

    def _log(self, action: str, aliases: list[str], context: str) -> None:
        with suppress(OSError):  # the change is saved by now, so it must not be called a failure
            audit.record(self.folder, action, aliases, context)

    def get(self, alias: str, context: str = "cli") -> str:
        if alias not in self.values:
            raise NotFound(f"no secret for alias [{alias}]")
        # A sandboxed command may read the folder but not write to it, and still needs its value.
        with suppress(OSError, VaultError), self.folder.writing():
            audit.record(self.folder, "get", [alias], context)
        return self.values[alias]

    def set(self, alias: str, value: str) -> bool:
        """Store a value, and return whether the alias already had one."""
        with self._changing():
            existed = alias in self.values
            self._save({**self.values, alias: value}, self.found - {alias})
            self._log("set", [alias], "cli")
        return existed

    def delete(self, alias: str) -> None:
        with self._changing():
            if alias not in self.values:
                raise NotFound(f"[{alias}] not found")
            self._retired |= {alias}
            rest = {name: value for name, value in self.values.items() if name != alias}
            self._save(rest, self.found - {alias})
            self._log("delete", [alias], "cli")

    def aliases_by_value(self) -> dict[str, str]:
        """Map each value to one alias: the user's own if there is one, then the first."""
        ranked = sorted(self.values, key=lambda alias: (alias in self.found, alias), reverse=True)
        return {self.values[alias]: alias for alias in ranked if _is_expressible(alias)}

    def admit(self, base_names: Mapping[str, str], context: str) -> dict[str, str]:
        """Store each new value under its base name, numbered if taken; return all aliases."""
        with self._changing():
            aliases = self.aliases_by_value()
            taken = {*self.values, *self._retired}
            names = {base: _numbered(base) for base in base_names.values()}
            new = {}
            for value, base in base_names.items():
                if value not in aliases:
                    aliases[value] = next(name for name in names[base] if name not in taken)
                    taken.add(aliases[value])
                    new[aliases[value]] = value
            if new:
                self._save({**self.values, **new}, self.found.union(new))
                self._log("vault", list(new), context)
        return aliases

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self.folder.writing():
            self.refresh()
            if not self._read_ledger():
                # Only the log remembers the names that VaultMCP used and deleted.
                with suppress(OSError):
                    logged = {entry.alias for entry in audit.verify(self.folder).entries}
                    self._retired = frozenset(logged.difference(self.values))
                    audit.anchor_as_found(self.folder)
            yield

    def _save(self, values: dict[str, str], found: frozenset[str]) -> None:
        # The ledger goes first: a crash between the two may waste a name, but never frees one.
        write_record(self.folder.ledger, retired=sorted(self._retired), found=sorted(found))
        plain = json.dumps(values, sort_keys=True, separators=(",", ":")).encode()
        with durable_write(self.folder.values) as partial:
            partial.write_bytes(box := seal(self._master, plain))
        self.values, self.found, self._box = values, found, box


def _numbered(base: str) -> Iterator[str]:
    yield base
    yield from (f"{base}_{number}" for number in count(2))


def _is_expressible(alias: str) -> bool:
    """Whether a placeholder can carry the alias. Older stores allow spaces and dots."""
    return alias.isascii() and alias.replace("_", "x").isalnum()
