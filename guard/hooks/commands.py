"""What to do about a shell command that holds a secret or a placeholder.

Two promises shape every rewrite. The look-ups come first, and if one fails nothing runs. And the
user's permission rules still see the programs that the model asked for.
"""

import re
import shlex

from fieldvault.assistants.programs import launcher_command
from fieldvault.core.errors import BadInput
from fieldvault.guard.hooks.protocol import Adapter, Event, Outcome
from fieldvault.guard.redact.conceal import Concealer
from fieldvault.guard.redact.json_strings import JsonStrings
from fieldvault.guard.redact.placeholders import PLACEHOLDER, listed
from fieldvault.guard.shell.rewrite import Rewriter
from fieldvault.guard.store.folder import Folder

_OUR_PROGRAM = r"""(?:vaultmcp(?:\.exe)?['"]*|vault(?:\.exe)?['"]* secret)"""
_LOOK_UP = re.compile(rf"{_OUR_PROGRAM} get ([\w-]+)")
_RUN = re.compile(rf"{_OUR_PROGRAM} run ")


def check(adapter: Adapter, event: Event, concealer: Concealer, folder: Folder) -> Outcome:
    """Let the event's command pass, rewrite it to look its secrets up, or refuse it."""
    command = event.arguments["command"]
    needs_values = PLACEHOLDER.search(command) or ("$(" in command and _LOOK_UP.search(command))
    if needs_values and not concealer.known and folder.is_initialized():
        unlock = "Ask the user to run `vaultmcp unlock`."
        return Outcome(refusal=f"The vault is locked, so no alias resolves. {unlock}")
    if event.kind == "powershell":
        if concealer.stored(command) and not _RUN.search(command):
            run = f"{launcher_command('vaultmcp')} run -- PROGRAM '[vault:ALIAS]'"
            return Outcome(refusal=f"PowerShell commands are not rewritten. Use: {run}")
        return Outcome()
    try:
        outcome = _rewrite(adapter, event, command, concealer)
    except BadInput as error:
        return Outcome(refusal=f"The command was not run: {error}")
    if outcome.refusal:
        return outcome
    named = _LOOK_UP.findall((outcome.arguments or event.arguments)["command"])
    return outcome._replace(look_ups=tuple(sorted(concealer.values.keys() & named)))


def _rewrite(adapter: Adapter, event: Event, command: str, concealer: Concealer) -> Outcome:
    rewriter = Rewriter(command, concealer.edits(command), concealer.values)
    unknown = [alias for alias in PLACEHOLDER.findall(command) if alias not in concealer.values]
    note = f"The vault has no {listed(unknown)}, which stays as text." if unknown else ""
    if not rewriter.aliases:
        return Outcome(note=note)
    if rewriter.immovable:  # to send one back would put it in the assistant's logs
        names = ", ".join(secret.text for secret in rewriter.immovable)
        return Outcome(
            refusal=f"The shell would not read {names} as plain text here. Put it in single quotes."
        )
    rewritten = adapter.rewrite(event, rewriter)
    if not adapter.edits_input:
        advice = "Run this instead, exactly as it is. It looks its secrets up:"
        return Outcome(refusal=f"{advice}\n\n{rewritten}")
    others = JsonStrings({**event.arguments, "command": ""})
    others.conceal(concealer)
    return Outcome(arguments={**others.value, "command": rewritten}, note=note)


def with_look_ups(rewriter: Rewriter) -> str:
    """Return the command, after a `get` into a shell variable for each of its secrets."""
    return rewriter.with_look_ups(lambda alias: launcher_command("vaultmcp", "get", alias))


def through_run(rewriter: Rewriter) -> str:
    """Return the command under `run`, which needs no `$(...)` and redacts the output itself."""
    script = shlex.join(["bash", "-c", rewriter.with_placeholders()])
    return f"{launcher_command('vaultmcp', 'run', '--')} {script}"


def shown_to_rules(programs: list[str], command: str) -> str:
    """Return `command`, after `programs` in branches that never run.

    An assistant judges every part of a command line, and its strictest verdict stands. So its own
    rules, wherever they come from, deny or ask about the programs that `command` hides from them.
    """
    return "".join(f"true || {program}; " for program in programs) + command
