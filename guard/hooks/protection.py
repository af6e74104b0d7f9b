"""How far each assistant is protected, for `status` and the doctor to report alike."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fieldvault.assistants.editor import read_section
from fieldvault.assistants.hooks import InstalledGuard, installed_guards
from fieldvault.assistants.table import Assistant, guardable
from fieldvault.core.errors import BadInput
from fieldvault.guard.store.folder import Folder


class Protection(NamedTuple):
    assistant: Assistant
    guards: list[InstalledGuard]  # none if it is unprotected
    switched_off_in: Path | None  # the settings that turn all its hooks off
    last_call: float | None

    @property
    def is_proven(self) -> bool:
        """Whether it has called our hook since its hooks' file last changed."""
        changed = (g.file.stat().st_mtime for g in self.guards if g.state != "unreadable")
        return self.last_call is not None and self.last_call >= max(changed, default=0)

    def calls(self) -> str:
        """Say whether it really runs our hook, which its settings alone cannot show."""
        if self.last_call is None:
            return f"{self.assistant.title} has never called the hook."
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(self.last_call))
        doubt = "" if self.is_proven else ", before its settings changed"
        return f"{self.assistant.title} last called the hook at {when}{doubt}."

    def limits(self) -> str:
        """Say what the guard cannot keep from its model or its disk."""
        hooks = self.assistant.hooks
        sent = f"{hooks.unprotected}; " if hooks and hooks.unprotected else ""
        return f"Not protected in {self.assistant.title}: {sent}its own files."


def protections(project: Path) -> Iterator[Protection]:
    """Yield one for each assistant that has the guard in `project`, or is on this machine."""
    installed = list(installed_guards(project))
    for name, assistant in guardable().items():
        guards = [guard for guard in installed if guard.assistant.name == name]
        if guards or assistant.is_found():
            last_call = Folder.current().last_call(name)
            yield Protection(assistant, guards, _switched_off_in(assistant, project), last_call)


def _switched_off_in(assistant: Assistant, project: Path) -> Path | None:
    """Return the file that switches the hooks off, unless one that outranks it says otherwise."""
    if not (assistant.hooks and assistant.hooks.off_switch):
        return None
    pattern, dotted, off = assistant.hooks.off_switch
    *tables, key = dotted.split(".")
    for scope in (project, None):
        for file in sorted(assistant.settings_folder(scope).glob(pattern), reverse=True):
            with suppress(BadInput, OSError):
                settings = read_section(file, *tables)
                if key in settings:
                    return file if settings[key] is off else None
    return None
