"""What to do about an event, whichever assistant sent it."""

import re

from fieldvault.assistants.programs import launcher_command
from fieldvault.core.errors import BadInput, VaultError
from fieldvault.guard.hooks import write_back
from fieldvault.guard.hooks.protocol import Adapter, Event, Outcome
from fieldvault.guard.redact.conceal import Concealer
from fieldvault.guard.redact.json_strings import JsonStrings, dumps
from fieldvault.guard.redact.placeholders import PLACEHOLDER, listed
from fieldvault.guard.shell.rewrite import Rewriter
from fieldvault.guard.store.folder import Folder

_HOW_TO_USE = (
    "Each [vault:ALIAS] stands for a secret. It works as it is in a shell command, and is restored "
    "when you write it back to the file it came from. It is not on disk, so an edit must not "
    "search for it: match the text beside it."
)
_UNLOCK = "Ask the user to run `vaultmcp unlock`."
_POWERSHELL_RUN = re.compile(r"(?:vaultmcp|vault(?:\.exe)?['\"]? secret)(?:\.exe)?['\"]? run ")


def decide(adapter: Adapter, event: Event, concealer: Concealer, folder: Folder) -> Outcome:
    if event.stage == "prompt":
        return _prompt(event, concealer)
    if event.stage == "read":
        return _read(event, concealer)
    if event.stage == "before":
        return _before(adapter, event, concealer, folder)
    outcome = _after(event, concealer)
    try:
        if event.kind == "other":
            write_back.remember_read(event, concealer.aliases, folder)
        note = write_back.restore(event, concealer, folder) if event.kind == "write" else ""
    except (VaultError, OSError) as error:  # the redacted result still stands
        note = f"Fieldvault cannot restore secrets in this file: {error}"
        outcome = outcome._replace(warning=f"{outcome.warning} {note}".strip())
    return outcome._replace(note=f"{note} {outcome.note}".strip())


def _prompt(event: Event, concealer: Concealer) -> Outcome:
    if not JsonStrings(event.content).conceal(concealer):
        return Outcome()
    if concealer.masked:
        advice = "Store it with `vaultmcp set ALIAS`, and write [vault:ALIAS] in its place."
    else:
        advice = f"It is in the vault: write {listed(concealer.aliases)} in its place."
    return Outcome(refusal=f"This prompt holds a secret, so it was not sent. {advice}")


def _read(event: Event, concealer: Concealer) -> Outcome:
    if not JsonStrings(event.content).conceal(concealer):
        return Outcome()
    command = launcher_command("vaultmcp", "run", "--", "cat", *event.files)
    return Outcome(refusal=f"This file holds secrets. To read it without them, run: {command}")


def _after(event: Event, concealer: Concealer) -> Outcome:
    result = JsonStrings(event.content)
    if not result.conceal(concealer):
        return Outcome()
    if event.stage == "after":
        masks = "Secrets that could not be stored are masked; do not write a mask to a file."
        return Outcome(result=result.value, note=masks if concealer.masked else _HOW_TO_USE)
    names = listed(concealer.aliases) or "a secret"
    return Outcome(
        note=(
            f"That result held {names}: do not repeat the value. Run such a command as "
            f"`{launcher_command('vaultmcp')} run -- COMMAND`, which hides secrets in its output."
        ),
        warning=f"Fieldvault could not redact this result, and the model has seen {names}.",
    )


def _before(adapter: Adapter, event: Event, concealer: Concealer, folder: Folder) -> Outcome:
    if event.truncated:
        if PLACEHOLDER.search(dumps(event.content)):
            return Outcome(refusal="This call is too long for its placeholders to be resolved.")
        return Outcome()
    if event.kind == "write":
        return Outcome(refusal=write_back.prepare(event, concealer, folder))
    command = event.arguments.get("command")
    if event.kind in ("shell", "powershell") and isinstance(command, str):
        if not concealer.known and folder.is_initialized() and PLACEHOLDER.search(command):
            return Outcome(refusal=f"The vault is locked, so no alias resolves. {_UNLOCK}")
        if event.kind == "shell":
            return _shell(adapter, event, command, concealer)
        if _stored(command, concealer) and not _POWERSHELL_RUN.search(command):
            run = f"& {launcher_command('vaultmcp')} run -- PROGRAM '[vault:ALIAS]'"
            return Outcome(refusal=f"PowerShell commands are not rewritten. Use: {run}")
    elif event.kind == "mcp" and (aliases := _stored(dumps(event.arguments), concealer)):
        return Outcome(note=f"This tool gets {listed(aliases)} as text, and not the value.")
    return Outcome()


def _stored(text: str, concealer: Concealer) -> list[str]:
    return [alias for alias in PLACEHOLDER.findall(text) if alias in concealer.values]


def _shell(adapter: Adapter, event: Event, command: str, concealer: Concealer) -> Outcome:
    secrets = concealer.edits(command)
    unknown = [alias for alias in PLACEHOLDER.findall(command) if alias not in concealer.values]
    note = f"The vault has no {listed(unknown)}, which stays as text." if unknown else ""
    try:
        parsed = Rewriter(command, secrets, concealer.values)
    except BadInput as error:
        return Outcome(refusal=f"The command was not run: {error}")
    if not parsed.needs_look_ups:
        return Outcome(note=note)
    if parsed.immovable:  # to send one back would put it in the assistant's logs
        names = ", ".join(secret.text for secret in parsed.immovable)
        return Outcome(
            refusal=f"The shell would not read {names} as plain text here. Put it in single quotes."
        )
    if adapter.through_run:
        script = parsed.with_placeholders()
        rewritten = launcher_command("vaultmcp", "run", "--", "bash", "-c", script)
    else:
        rewritten = parsed.with_look_ups(lambda alias: launcher_command("vaultmcp", "get", alias))
    if not adapter.rewrites:
        return Outcome(refusal=f"Run this instead, which looks its secrets up:\n\n{rewritten}")
    others = JsonStrings({**event.arguments, "command": ""})
    others.conceal(concealer)
    return Outcome(arguments={**others.value, "command": rewritten}, note=note)
