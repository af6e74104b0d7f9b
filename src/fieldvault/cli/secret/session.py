"""The state of the vault: status, locking and the audit log."""

import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from fieldvault.assistants.hooks import installed_guards
from fieldvault.cli.secret.console import Lenient, hidden, say, warn
from fieldvault.core.errors import VaultError
from fieldvault.guard.agent import control
from fieldvault.guard.hooks.self_test import round_trip
from fieldvault.guard.store import audit, keychain, keys
from fieldvault.guard.store.folder import Folder, write_record
from fieldvault.guard.store.values import SecretStore
from fieldvault.schemas.settings import load_settings

_DEFAULT_LAST = 20
_HOOK_STATES = {
    "ours": "registered ({path})",
    "stale": "NOT working: another path to the program is registered ({path}); {remedy}",
    "old": "registered ({path}), but not for every event; {remedy}",
    "unreadable": "NOT readable ({path})",
}


@click.command("status", cls=Lenient)
def status_command() -> None:
    """Show the vault and the hooks, and send a made-up secret through the guard and back."""
    folder = Folder.current()
    click.echo("\n  VaultMCP status (Fieldvault)\n")
    for label, describe in (
        ("store", _store),
        ("session", _session),
        ("keychain", _keychain),
        ("hooks", _hooks),
        ("audit", _audit),
        ("failure", _failure),
        ("check", _check),
    ):
        try:
            lines = describe(folder)
        except (VaultError, OSError) as error:
            lines = [f"FAILED: {error}"]
        for line in lines:
            say(f"{label + ':':<10}{line}")
    click.echo()


def _store(folder: Folder) -> list[str]:
    if folder.is_initialized():
        return [str(folder.values)]
    return ["not initialized; `vaultmcp set ALIAS` or `vaultmcp install` creates it"]


def _session(folder: Folder) -> list[str]:
    try:
        key = keys.find_key(folder, lenient=True)
    except keys.NotInitialized:
        return ["no key yet"]
    except keys.Locked as error:
        return [str(error).removeprefix("vault is ")]
    source = key.source if folder.wrapped_key.exists() else keys.KEYCHAIN
    return [f"unlocked ({source}), {len(SecretStore(folder, key.master).values)} secret(s)"]


def _keychain(_: Folder) -> list[str]:
    try:
        keychain.read_key()
    except keychain.NoKeychain as error:
        return [f"unavailable: {error}"]
    return []


def _hooks(_: Folder) -> list[str]:
    lines = []
    for assistant, path, is_global, state in installed_guards(Path.cwd()):
        remedy = f"run `vaultmcp install --assistant {assistant.name}{' --global' * is_global}`"
        lines.append(_HOOK_STATES[state].format(path=path, remedy=remedy))
    return lines or ["NOT registered; run `vaultmcp install`"]


def _audit(folder: Folder) -> list[str]:
    entries, fault = _verified(folder)
    count = f"{len(entries)} entries" if entries else "empty"
    return [f"{count}, chain BROKEN: {fault}" if fault else count]


def _failure(_: Folder) -> list[str]:
    closed = load_settings().values["secrets.fail_closed"]
    return ["blocks the call" if closed else "warns, and lets the call through"]


def _check(_: Folder) -> list[str]:
    round_trip()
    return ["round trip passed"]


def _verified(folder: Folder) -> audit.Audit:
    with ExitStack() as stack:
        if folder.root.is_dir():
            with suppress(OSError):  # a folder that we cannot write to is not being written
                stack.enter_context(folder.writing())
        return audit.verify(folder)


@click.command("audit", cls=Lenient)
@click.option(
    "--last",
    metavar="N",
    default="",
    is_flag=False,
    flag_value="",
    help="Entries to show; 20 by default.",
)
@click.option("--restart", is_flag=True, help="Set the log aside, and begin a new one.")
def audit_command(last: str, restart: bool) -> None:
    """Show the end of the audit log. Fails if the log was cut, emptied or edited."""
    folder = Folder.current()
    if restart:
        with folder.writing():
            say(f"the old log is now {audit.restart(folder)}")
    entries, fault = _verified(folder)
    if not (entries or fault):
        return say("audit log is empty")
    count = int(last[:9]) if last.isdecimal() else _DEFAULT_LAST
    shown = entries[max(0, len(entries) - count) :]
    click.echo(
        f"\n  Audit log — last {len(shown)} entries (chain {'BROKEN' if fault else 'intact'})\n"
    )
    for stamp, action, alias, context, _ in shown:
        when = stamp.replace("T", " ").removesuffix("Z")
        say(f"{when}  {action.upper():<8} {alias:<32} {context}")
    click.echo()
    if fault:
        raise VaultError(
            f"the audit log is broken: {fault}.",
            hint="Once you know why, `vaultmcp audit --restart` begins a new one.",
        )
    return None


@click.command("unlock", cls=Lenient)
@click.option(
    "--minutes",
    type=click.FloatRange(0, 525_600, min_open=True),
    default=480,
    show_default=True,
    help="Forget the key after this long without a call.",
)
def unlock_command(minutes: float) -> None:
    """Keep the key in memory, for hooks and look-ups. The passphrase may be piped."""
    folder = Folder.current()
    if not folder.is_initialized():
        raise keys.NotInitialized
    if keys.key_in_keychain(folder):
        was_locked = folder.lock_marker.exists()
        folder.lock_marker.unlink(missing_ok=True)
        return say("vault unlocked" if was_locked else "already unlocked")
    if not folder.wrapped_key.exists():
        raise keys.Locked("vault is locked: its key is in a keychain that does not give it out.")
    key = keys.find_key(folder, ask=_passphrase)
    SecretStore(folder, key.master)  # the key file may belong to another store
    if not control.is_possible():
        raise VaultError("no agent can hold the key here.", "Set VAULTMCP_KEY instead.")
    folder.lock_marker.unlink(missing_ok=True)
    control.hold(folder, control.Grant(key.master, idle_seconds=60 * minutes))
    return say("already unlocked" if key.source == keys.AGENT else "vault unlocked")


def _passphrase() -> str:
    typed = hidden("Passphrase") if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")
    if not typed:
        raise keys.Locked("vault is locked: no passphrase was given.")
    return typed


@click.command("lock", cls=Lenient)
def lock_command() -> None:
    """Forget the key in memory, and stop asking the keychain until `unlock`."""
    folder = Folder.current()
    if folder.is_initialized():
        with folder.managing_agent():
            write_record(folder.lock_marker)
            control.stop(folder)
    say("cached key cleared")
    if keys.passphrase_in_environment():
        warn("VAULTMCP_KEY is set, and still opens the vault.")


COMMANDS = (status_command, audit_command, unlock_command, lock_command)
