"""The values last given for each placeholder. Only what cannot be a secret is kept."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from fieldvault.core.durable import write_json
from fieldvault.core.errors import VaultError
from fieldvault.guard.detect import detector_for
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import Store, read_json

KEPT_PER_NAME = 8
# The names that may be kept are listed, since no list of a password's names is complete.
_HARMLESS = re.compile(
    r"(?:\w+_|[LR])?(?:IP|HOST(?:NAME)?|TARGET|DOMAIN|PORT|USER(?:NAME)?|FILE|PATH|DIR|URL"
    r"|INTERFACE|WORDLIST)[ \d]*"
)


def _file(store: Store) -> Path:
    return store.state / "placeholders.json"


def last_values(store: Store) -> dict[str, list[str]]:
    """Return the values given for each label, the latest first."""
    with suppress(VaultError, OSError):  # a convenience, which the next answer starts afresh
        return dict(read_json(_file(store), {}))
    return {}


def remember(settings: Settings, answers: Mapping[str, str], command: str) -> None:
    """Keep the harmless answers. They are judged in `command`, as place often marks a secret."""
    known = last_values(settings.store)
    fresh = {
        label: value
        for label, value in answers.items()
        if value and _HARMLESS.fullmatch(label) and known.get(label, [])[:1] != [value]
    }
    if not fresh:
        return
    detector = detector_for(settings)
    redacted = detector.redact(command)
    for label, value in fresh.items():
        if 0 < redacted.count(value) == command.count(value) and not detector.find(value):
            known[label] = list(dict.fromkeys([value, *known.get(label, [])]))[:KEPT_PER_NAME]
    with suppress(OSError):  # a read-only store must not cost the user the command
        write_json(_file(settings.store), known)
