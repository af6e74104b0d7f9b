"""Putting our parts in the assistants' settings, and taking them out.

parts = [McpServer(row, settings), *guard_hooks(row, None, fail_closed=False)]
plan(parts)                # what would change
apply(parts)               # a second time, every action is `unchanged`
apply(parts, remove=True)
"""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from fieldvault.assistants.editor import Json, read_settings, render, write_settings
from fieldvault.assistants.table import Assistant
from fieldvault.core.errors import BadInput

Action = Literal["added", "updated", "removed", "unchanged", "refused"]


class Part(Protocol):
    """Something of ours in one settings file: a server's entry, or a set of hooks."""

    assistant: Assistant
    title: str
    file: Path

    def find(self, settings: Json) -> Any:
        """What `settings` hold of it now; None or empty if they hold nothing."""

    def put(self, settings: Json) -> None:
        """Add it, in place of any earlier form. Raises BadInput if that would lose something."""

    def remove(self, settings: Json) -> None: ...


class Change(NamedTuple):
    part: Part
    action: Action
    before: Any = None  # what the part found in its file
    after: Any = None
    error: BadInput | OSError | None = None  # why it was refused

    @property
    def is_edit(self) -> bool:
        return self.action in ("added", "updated", "removed")


def plan(parts: Iterable[Part], *, remove: bool = False) -> list[Change]:
    """What `apply` would do. Writes nothing."""
    return [_change(part, remove, write=False) for part in parts]


def apply(parts: Iterable[Part], *, remove: bool = False) -> list[Change]:
    """Edit each part's file as it is now. One file's refusal does not stop the others."""
    return [_change(part, remove, write=True) for part in parts]


def apply_all(parts: Sequence[Part], *, remove: bool = False) -> list[Change]:
    """`apply`, but raise the first refusal, and if it can be foreseen, before any write."""
    for step in (plan, apply):
        for change in (changes := step(parts, remove=remove)):
            if change.error:
                raise change.error
    return changes


def _change(part: Part, remove: bool, write: bool) -> Change:
    try:
        old = read_settings(part.file)
        (part.remove if remove else part.put)(new := deepcopy(old))
        before, after = part.find(old), part.find(new)
        if new == old:
            return Change(part, "unchanged", before, after)
        (write_settings if write else render)(part.file, new)
    except (BadInput, OSError) as error:
        return Change(part, "refused", error=error)
    return Change(part, "removed" if not after else "updated" if before else "added", before, after)
