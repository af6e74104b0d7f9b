"""Kept data: what a store cannot derive again.

Each sort besides documents is a part of a snapshot, and has a package here with the functions
`is_stale(store)`, `refresh(settings)`, `digest(settings)` and `restore(settings, snapshot)`.
"""

from importlib import import_module
from types import ModuleType

from fieldvault.schemas.parts import KEPT_PARTS
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import Store


def source_of(part: str) -> ModuleType:
    return import_module(f"{__package__}.{part}")


def is_stale(store: Store) -> bool:
    """Whether a file that kept data follows has changed."""
    return any(source_of(part).is_stale(store) for part in KEPT_PARTS)


def refresh(settings: Settings) -> None:
    """Take in what is new in those files. The caller holds the store's lock."""
    for part in KEPT_PARTS:
        source_of(part).refresh(settings)


def digests(settings: Settings) -> dict[str, str]:
    """Return a digest of what each part should hold, which is empty if that is nothing."""
    return {part: source_of(part).digest(settings) for part in KEPT_PARTS}
