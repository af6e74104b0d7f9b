"""Looking after the store: locking, the audit log and repair."""

import sys
from contextlib import ExitStack, suppress

import click

from fieldvault.cli.secret.console import (
    Lenient,
    hidden,
    new_passphrase,
    passphrase_prompt,
    say,
    warn,
)
from fieldvault.core.errors import VaultError
from fieldvault.guard.agent import control
from fieldvault.guard.store import audit, keys, repair
from fieldvault.guard.store.folder import Damaged, Folder, write_record
from fieldvault.guard.store.values import SecretStore

_DEFAULT_LAST = 20


def verified_log(folder: Folder) -> audit.Audit:
    """Check the audit log at a moment when nobody is writing to it."""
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
    entries, fault = verified_log(folder)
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
            f"the audit log is broken: {fault} ({folder.log}).",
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
        folder.lock_marker.unlink(missing_ok=True)  # so that the true cause is found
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


@click.command("repair")
@click.option("--start-over", is_flag=True, help="Set aside a store that does not open.")
def repair_command(start_over: bool) -> None:
    """Write a damaged key file anew, which works while the vault is still unlocked."""
    folder = Folder.current()
    try:
        key = keys.find_key(folder, lenient=True, ask=None if start_over else passphrase_prompt())
        SecretStore(folder, key.master)
    except (Damaged, keys.Locked) as error:
        if not start_over or isinstance(error, keys.NotInitialized):
            raise
        say(f"the old store is now in {repair.start_over(folder)}")
        return say("`vaultmcp set ALIAS` or `vaultmcp install` creates a new one")
    if key.source != keys.PROMPT and not keys.key_in_keychain(folder):
        passphrase = keys.passphrase_in_environment() or new_passphrase()
        if repair.rewrap_key(folder, key.master, passphrase):
            return say(f"wrote {folder.wrapped_key} anew")
    return say("the store opens, and nothing was changed")


COMMANDS = (audit_command, unlock_command, lock_command, repair_command)
