"""Our two sets of hooks in an assistant's settings: the secrets guard, and the notes hooks."""

import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from fieldvault.assistants.editor import Json, read_settings, refusal, section
from fieldvault.assistants.programs import (
    command_line,
    launcher_command,
    launcher_path,
    locate,
    notes_program,
    quoted_program,
)
from fieldvault.assistants.table import Assistant, assistants, guardable
from fieldvault.core.errors import BadInput

NOTES_HOOKS = {  # the event, the matcher, and the npm package's script for it
    "reminder": ("PreToolUse", "Grep|Glob|Bash", "vault-first-reminder.mjs"),
    "subagent": ("PreToolUse", "Agent|Task", "vault-first-subagent.mjs"),
    "report": ("SessionEnd", None, "vault-gap-report.mjs"),
}
SCOPES = ("project", "local", "user")
_NOTES_SECONDS = 10
_SCRIPTS = {script: name for name, (*_, script) in NOTES_HOOKS.items()}
_NOTES = re.compile(
    r"""(?:claude-code-vault(?:\.exe)?["']?|vault(?:\.exe)?["']? notes) """
    rf"hook (?P<name>{'|'.join(NOTES_HOOKS)})\b|(?P<script>{'|'.join(_SCRIPTS)})"
)
# VaultMCP left its path unquoted, so this cannot be read as shell words.
_GUARD = re.compile(
    r"""(?:\A|[\s/\\'"])(?:vaultmcp[\w.-]*['"]?|(?:field)?vault(?:\.exe)?['"]? secret) hook\b"""
)


class Handler(NamedTuple):
    event: str
    command: str
    matcher: str | None


@dataclass
class HookSet:
    """The handlers in `file` whose commands match `ours`, and the `entries` to stand for them."""

    assistant: Assistant
    title: str
    file: Path
    ours: re.Pattern[str]
    entries: dict[str, list[Json]]  # by event
    required: Json = field(default_factory=dict)

    def find(self, settings: Json) -> list[Handler]:
        """Return our handlers, whether they sit in groups or not."""
        return [
            Handler(event, _command(handler), entry.get("matcher"))
            for event, entries in section(self.file, settings, "hooks").items()
            for entry in (entries if isinstance(entries, list) else [])
            for handler in _handlers(entry) or [entry]
            if self._is_ours(handler)
        ]

    def put(self, settings: Json) -> None:
        for key, value in self.required.items():
            settings.setdefault(key, value)
        self._replace(settings, self.entries)

    def remove(self, settings: Json) -> None:
        self._replace(settings, {})

    def _replace(self, settings: Json, entries: dict[str, list[Json]]) -> None:
        """Put `entries` where our first old ones stood, so a second install changes nothing."""
        if not (entries or self.find(settings)):
            return
        hooks = settings["hooks"] = section(self.file, settings, "hooks")
        for event in {**hooks, **entries}:
            old = hooks.get(event) or []
            if not isinstance(old, list):
                if event in entries:
                    raise refusal(self.file, f"its `hooks.{event}` is not a list")
                continue  # Gemini CLI keeps switches beside the events
            new, pending = [], entries.get(event, [])
            for entry in old:
                new += (rest := self._without_ours(entry))
                if rest != [entry]:
                    new, pending = new + pending, []
            if new + pending:
                hooks[event] = new + pending
            elif old:
                del hooks[event]
        if not hooks:
            del settings["hooks"]

    def _without_ours(self, entry: Any) -> list[Any]:
        if handlers := _handlers(entry):
            kept = [handler for handler in handlers if not self._is_ours(handler)]
            return [{**entry, "hooks": kept}] if kept else []
        return [] if self._is_ours(entry) else [entry]

    def _is_ours(self, handler: Any) -> bool:
        return bool(self.ours.search(_command(handler)))


def _handlers(entry: Any) -> list[Any]:
    handlers = entry.get("hooks") if isinstance(entry, dict) else None
    return handlers if isinstance(handlers, list) else []


def _command(handler: Any) -> str:
    words = command_line(handler)  # one with `args` runs without a shell
    return shlex.join(words) if len(words) > 1 else "".join(words)


def _group(matcher: str | None, **handler: object) -> Json:
    return ({"matcher": matcher} if matcher else {}) | {"hooks": [{"type": "command", **handler}]}


def guard_hooks(assistant: Assistant, project: Path | None, fail_closed: bool) -> list[HookSet]:
    """The secrets guard for a project or, with None, for the user.

    It goes in the assistant's first file and out of its others, which would answer as well.
    """
    hooks, (file, *others) = assistant.hooks, assistant.hook_files(project)
    assert hooks
    options = {**hooks.handler, **(hooks.fail_closed if fail_closed else {})}
    names = dict.fromkeys((*hooks.tool_events, hooks.prompt_event), assistant.name)
    entries: dict[str, list[Json]] = {}
    for event, name in {**names, **hooks.other_events}.items():
        handler = {"command": launcher_command("vaultmcp", "hook", name), **options}
        matcher = ".*" if event in hooks.tool_events else None
        entries[event] = [_group(matcher, **handler) if hooks.is_grouped else handler]
    return [
        HookSet(assistant, "secrets guard", file, _GUARD, entries, dict(hooks.required)),
        *(HookSet(assistant, "secrets guard", other, _GUARD, {}) for other in others),
    ]


GuardState = Literal[
    "ours",
    "earlier",  # an earlier release's, which works and protects less
    "stale",  # our program has moved
    "old",  # VaultMCP's, or only some of ours
    "unreadable",
]


class InstalledGuard(NamedTuple):
    assistant: Assistant
    file: Path
    is_global: bool
    state: GuardState


def installed_guards(project: Path) -> Iterator[InstalledGuard]:
    """Each settings file that names a secrets guard: the project's first, then the user's."""
    for scope in (project, None):
        for assistant in guardable().values():
            if scope and assistant.hook_files(scope) == assistant.hook_files(None):
                continue
            parts = guard_hooks(assistant, scope, fail_closed=False)
            for part in parts:
                if state := _guard_state(part, parts[0].find({"hooks": parts[0].entries})):
                    yield InstalledGuard(assistant, part.file, scope is None, state)


def _guard_state(part: HookSet, wanted: list[Handler]) -> GuardState | None:
    try:
        found = part.find(read_settings(part.file))
    except (BadInput, OSError):
        return "unreadable"
    if not found:
        return None
    if {(h.event, h.command) for h in found} == {(h.event, h.command) for h in wanted}:
        return "ours"
    hooks = part.assistant.hooks
    assert hooks
    if not {each.event for each in found} >= {*hooks.tool_events, hooks.prompt_event}:
        return "old"
    programs = {_program(each.command) for each in found}
    return "earlier" if programs == {launcher_path("vaultmcp")} else "stale"


def notes_hooks(scope: str, project: Path, names: Iterable[str] = NOTES_HOOKS) -> HookSet:
    """Exactly the named notes hooks, in one of Claude Code's `SCOPES`."""
    claude = assistants()["claude"]
    file = claude.hook_files(None if scope == "user" else project)[scope == "local"]
    entries: dict[str, list[Json]] = {}
    for name in names:
        event, matcher, _ = NOTES_HOOKS[name]
        command = f"{quoted_program(notes_program())} hook {name}"
        command += " --fail" * (event == "SessionEnd")  # or Claude Code would not show its report
        group = _group(matcher, command=command, timeout=_NOTES_SECONDS)
        entries.setdefault(event, []).append(group)
    return HookSet(claude, "notes hooks", file, _NOTES, entries)


class InstalledHook(NamedTuple):
    file: Path
    name: str
    command: str
    outdated: bool  # it runs the npm package's script, or a program that is gone
    scope: str
    unseen: bool  # an earlier release wired it so that today's Claude Code never shows it


def installed_hooks(project: Path) -> Iterator[InstalledHook]:
    """The notes hooks of every scope. Raises BadInput for a file that does not parse."""
    scopes = {notes_hooks(scope, project, ()).file: scope for scope in SCOPES}
    for file, scope in scopes.items():
        for event, command, matcher in notes_hooks(scope, project, ()).find(read_settings(file)):
            if found := _NOTES.search(command):
                name = found["name"] or _SCRIPTS[found["script"]]
                is_outdated = bool(found["script"]) or not locate(_program(command))
                is_silent = event == "SessionEnd" and "--fail" not in command
                is_unseen = is_silent or matcher == "Grep|Glob"
                yield InstalledHook(file, name, command, is_outdated, scope, is_unseen)


def _program(command: str) -> str:
    try:
        return shlex.split(command)[0]
    except ValueError:  # an unclosed quote
        return ""
