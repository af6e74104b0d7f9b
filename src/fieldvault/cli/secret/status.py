"""`status`: the store, each assistant's hooks, and a round trip through them."""

from collections.abc import Iterator
from pathlib import Path

import click

from fieldvault.cli.secret.console import Lenient, say
from fieldvault.cli.secret.session import verified_log
from fieldvault.core.errors import VaultError
from fieldvault.guard.hooks.protection import Protection, protections
from fieldvault.guard.hooks.self_test import round_trip
from fieldvault.guard.store import keychain, keys
from fieldvault.guard.store.folder import Folder
from fieldvault.guard.store.values import SecretStore
from fieldvault.schemas.settings import load_settings

_HOOK_STATES = {
    "ours": "registered ({path})",
    "earlier": "registered ({path}) by an earlier release, which protects less; {remedy}",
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
            lines = list(describe(folder))
        except (VaultError, OSError) as error:
            lines = [f"FAILED: {error}"]
        for line in lines:
            say(f"{'':8}{line}" if line.startswith(" ") else f"{label + ':':<10}{line}")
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


def _hooks(_: Folder) -> Iterator[str]:
    found = list(protections(Path.cwd()))
    if not found:
        yield "NOT registered; run `vaultmcp install`"
    for protection in sorted(found, key=lambda each: not each.guards):
        yield from _protection(protection)


def _protection(protection: Protection) -> Iterator[str]:
    assistant = protection.assistant
    install = f"vaultmcp install --assistant {assistant.name}"
    if not protection.guards:
        where = f"{assistant.title}, which reads {assistant.hook_files(None)[0]}"
        yield f"NOT registered for {where}; run `{install} --global`"
        return
    for _, path, is_global, state in protection.guards:
        remedy = f"run `{install}{' --global' * is_global}`"
        yield _HOOK_STATES[state].format(path=path, remedy=remedy)
    if protection.switched_off_in:
        yield f"  NOT working: {protection.switched_off_in} turns all hooks off."
    doubt = assistant.hooks.approval if assistant.hooks and not protection.is_proven else ""
    yield f"  {protection.calls()} {doubt}".rstrip()
    yield f"  {protection.limits()}"


def _audit(folder: Folder) -> list[str]:
    entries, fault = verified_log(folder)
    count = f"{len(entries)} entries" if entries else "empty"
    return [f"{count}, chain BROKEN: {fault}" if fault else count]


def _failure(_: Folder) -> list[str]:
    closed = load_settings().values["secrets.fail_closed"]
    return ["blocks the call" if closed else "warns, and lets the call through"]


def _check(_: Folder) -> list[str]:
    round_trip()
    return ["round trip passed"]
