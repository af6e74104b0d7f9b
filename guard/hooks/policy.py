"""What to do about an event, whichever assistant sent it."""

from contextlib import suppress

from fieldvault.assistants.programs import launcher_command
from fieldvault.core.errors import VaultError
from fieldvault.core.text import decode
from fieldvault.guard.hooks import commands, write_back
from fieldvault.guard.hooks.protocol import Adapter, Event, Outcome
from fieldvault.guard.redact.conceal import Concealer
from fieldvault.guard.redact.json_strings import JsonStrings, dumps
from fieldvault.guard.redact.placeholders import PLACEHOLDER, listed
from fieldvault.guard.store.folder import Folder

_HOW_TO_USE = (
    "Each [vault:ALIAS] stands for a secret. It works as it is in a shell command, and is restored "
    "when you write it back to the file it came from. It is not on disk, so an edit must not "
    "search for it: match the text beside it."
)
_PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF")


def decide(adapter: Adapter, event: Event, concealer: Concealer, folder: Folder) -> Outcome:
    """Find the secrets in an event, and say what the assistant should do about them."""
    if event.stage == "prompt":
        return _prompt(event, concealer)
    if event.stage == "read":
        return _read(event, concealer)
    if event.stage == "sending":
        return _sending(event, concealer)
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
        return _attachments(event, concealer)
    if concealer.masked:
        advice = "Store it with `vaultmcp set ALIAS`, and write [vault:ALIAS] in its place."
    else:
        advice = f"It is in the vault: write {listed(concealer.aliases)} in its place."
    return Outcome(refusal=f"This prompt holds a secret, so it was not sent. {advice}")


def _attachments(event: Event, concealer: Concealer) -> Outcome:
    for file in write_back.files(event):
        with suppress(OSError), file.open("rb") as stream:  # what we cannot read, nor can it
            data = stream.read(write_back.MAX_FILE_BYTES)
            if not data.startswith(_PICTURES) and concealer.find(decode(data)):
                return Outcome(
                    refusal=f"{file} holds a secret, and `@` would attach it as it is, so this "
                    "prompt was not sent. Name the file without `@`: it is then read redacted."
                )
    return Outcome()


def _sending(event: Event, concealer: Concealer) -> Outcome:
    if not JsonStrings(event.content).conceal(concealer):
        return Outcome()
    names = listed(concealer.aliases) or "a secret"
    return Outcome(refusal=f"Fieldvault stopped here: a failed call's result holds {names}.")


def _read(event: Event, concealer: Concealer) -> Outcome:
    if not JsonStrings(event.content).conceal(concealer):
        return Outcome()
    command = launcher_command("vaultmcp", "run", "--", "cat", *event.files)
    return Outcome(refusal=f"This file holds secrets. To read it without them, run: {command}")


def _after(event: Event, concealer: Concealer) -> Outcome:
    result = JsonStrings(event.content)
    if not result.conceal(concealer):
        was_redacted = event.stage == "shown" and event.kind == "shell"  # by the trap, or by `run`
        return Outcome(note=_HOW_TO_USE if was_redacted and concealer.stored(result.text) else "")
    if event.stage == "after":
        masks = "Secrets that could not be stored are masked; do not write a mask to a file."
        return Outcome(result=result.value, note=masks if concealer.masked else _HOW_TO_USE)
    names = listed(concealer.aliases) or "a secret"
    return Outcome(
        note=(
            f"That result held {names}: do not repeat the value. Run such a command as "
            f"`{launcher_command('vaultmcp')} run -- COMMAND`, which hides secrets in its output."
        ),
        warning=f"Fieldvault could not redact this result, which holds {names}.",
    )


def _before(adapter: Adapter, event: Event, concealer: Concealer, folder: Folder) -> Outcome:
    if event.truncated:
        if PLACEHOLDER.search(dumps(event.content)):
            return Outcome(refusal="This call is too long for its placeholders to be resolved.")
        return Outcome()
    if event.kind == "write":
        return Outcome(refusal=write_back.prepare(event, concealer, folder))
    if event.kind in ("shell", "powershell") and isinstance(event.arguments.get("command"), str):
        return commands.check(adapter, event, concealer, folder)
    if event.kind == "mcp" and (aliases := concealer.stored(dumps(event.arguments))):
        return Outcome(note=f"This tool gets {listed(aliases)} as text, and not the value.")
    return Outcome()
