"""Hiding the values of the secrets store in text that is about to be indexed."""

import hashlib
from functools import cached_property
from typing import TYPE_CHECKING

from fieldvault.core.edits import Edit, edited
from fieldvault.core.errors import VaultError
from fieldvault.guard.redact.placeholders import placeholder
from fieldvault.guard.store.folder import Folder

if TYPE_CHECKING:
    from fieldvault.guard.redact.known_values import KnownValues


class StoredValues:
    """The user's secrets store, opened on first use. It never prompts, and stores nothing."""

    def __init__(self) -> None:
        self._folder = Folder.current()

    @cached_property
    def version(self) -> str:
        """A digest that changes whenever a value does, or "" with no store. It needs no key."""
        try:
            return hashlib.sha256(self._folder.values.read_bytes()).hexdigest()
        except OSError:
            return ""

    @property
    def locked(self) -> str:
        """Why the values cannot be hidden now; "" if they can, or if there is no store."""
        return self._opened[1]

    def hide(self, text: str) -> str:
        """Put `[vault:ALIAS]` for each stored value, plain or encoded. Locked, change nothing."""
        if not (known := self._opened[0]):
            return text
        from fieldvault.guard.redact.conceal import as_alias, joined, stored_secrets

        secrets = joined(stored_secrets(known, text))
        return edited(text, (Edit(s.start, s.end, placeholder(as_alias(s.name))) for s in secrets))

    @cached_property
    def _opened(self) -> tuple["KnownValues | None", str]:
        if not self._folder.is_initialized():
            return None, ""
        from fieldvault.guard.redact.known_values import KnownValues
        from fieldvault.guard.store.keys import find_key

        try:
            return KnownValues.open(self._folder, find_key(self._folder, lenient=True)), ""
        except (VaultError, OSError) as error:
            return None, str(error)
