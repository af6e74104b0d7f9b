"""Putting placeholders in the place of secrets, whether stored already or newly detected."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fieldvault.core.edits import Edit
from fieldvault.core.errors import VaultError
from fieldvault.guard.detect import DEFAULT_MASK, Detector
from fieldvault.guard.detect.findings import merged
from fieldvault.guard.detect.markup import under_markup
from fieldvault.guard.redact.known_values import KnownValues
from fieldvault.guard.redact.placeholders import PLACEHOLDER, placeholder

MAX_NEW_VALUES = 1000  # in one call; the rest are masked, so that one dump cannot flood the store


class Secret(NamedTuple):
    start: int
    end: int
    name: str  # its alias if it has one, or else the base of a new one
    mask: str = DEFAULT_MASK  # for when it cannot be stored


class Concealer:
    """Hides the secrets of one event or command. With no `known` values, it can only mask."""

    def __init__(self, detector: Detector, known: KnownValues | None, context: str = "") -> None:
        self._detector = detector
        self.known = known
        self._context = context  # for the audit log
        self.aliases: list[str] = []  # every one that `replacements` gave out
        self.masked = 0
        self.failure: Exception | None = None  # why new values could not be stored

    @property
    def values(self) -> Mapping[str, str]:
        return self.known.store.values if self.known else {}

    def stored(self, text: str) -> list[str]:
        """Return the alias of each placeholder in `text` that has a value."""
        return [alias for alias in PLACEHOLDER.findall(text) if alias in self.values]

    def find(self, text: str) -> list[Secret]:
        """Return the stored and the detected secrets in order, and store none."""
        stored = stored_secrets(self.known, text) if self.known else []
        plain = PLACEHOLDER.sub(_as_variable, text)
        detected = [
            Secret(found.start, found.end, found.rule.upper().replace("-", "_"), found.mask)
            for found in merged([*self._detector.find(plain), *under_markup(self._detector, plain)])
            if not found.is_flag
        ]
        return joined(stored + detected) if stored else detected

    def replacements(self, secrets: Mapping[str, Secret]) -> dict[str, str]:
        """A placeholder for each value, stored first if it is new; failing that, a mask."""
        aliases = self._aliases(secrets)
        self.aliases += aliases.values()
        self.masked += len(secrets) - len(aliases)
        return {
            value: placeholder(aliases[value]) if value in aliases else secret.mask
            for value, secret in secrets.items()
        }

    def edits(self, text: str, secrets: Sequence[Secret] | None = None) -> list[Edit]:
        """Return the edits that hide `secrets`, by default all that `text` holds."""
        secrets = self.find(text) if secrets is None else secrets
        by_value: dict[str, Secret] = {}
        for secret in secrets:
            by_value.setdefault(text[secret.start : secret.end], secret)
        replacements = self.replacements(by_value)
        return [Edit(start, end, replacements[text[start:end]]) for start, end, *_ in secrets]

    def _aliases(self, secrets: Mapping[str, Secret]) -> dict[str, str]:
        if not self.known:
            return {}
        aliases = {value: self.known.alias_of(value) for value in secrets}
        new = [value for value, alias in aliases.items() if not alias][:MAX_NEW_VALUES]
        if new:
            bases = {value: as_alias(secrets[value].name) for value in new}
            try:
                issued = self.known.store.admit(bases, self._context)
                aliases.update({value: issued[value] for value in new})
            except (VaultError, OSError) as error:
                self.failure = error
        return {value: alias for value, alias in aliases.items() if alias}


def _as_variable(found: re.Match[str]) -> str:
    """Respell a placeholder at its own length, or `-u [vault:A]` reads as a user and a password."""
    return "${" + "X" * (len(found[0]) - 3) + "}"


def as_alias(name: str) -> str:
    """Make a name fit for a placeholder: a user's rule or an old alias may be any text."""
    return "".join(c if c.isascii() and c.isalnum() else "_" for c in name) or "SECRET"


def stored_secrets(known: KnownValues, text: str) -> list[Secret]:
    """Find the stored values in `text`, other than inside a placeholder. They may overlap."""
    if not (secrets := [Secret(*found) for found in known.find(text)]):
        return []
    spans = [(0, 0), *(found.span() for found in PLACEHOLDER.finditer(text))]
    starts = [start for start, _ in spans]
    return [s for s in secrets if s.end > spans[bisect_right(starts, s.start) - 1][1]]


def joined(secrets: list[Secret]) -> list[Secret]:
    """Put secrets in order, and make one of those that overlap, named for the longest."""
    result: list[Secret] = []
    longest = 0
    for secret in sorted(secrets, key=lambda secret: secret.start):
        length = secret.end - secret.start
        if not result or secret.start >= result[-1].end:
            result.append(secret)
            longest = length
            continue
        last = result[-1]
        named = secret if length > longest else last
        result[-1] = named._replace(start=last.start, end=max(last.end, secret.end))
        longest = max(longest, length)
    return result
