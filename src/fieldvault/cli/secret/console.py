"""How the secrets commands talk: VaultMCP's layout and leniency, and hidden prompts."""

import getpass
import sys
from collections.abc import Callable
from itertools import takewhile

import click

from fieldvault.core.errors import BadInput
from fieldvault.core.terminal import printable
from fieldvault.guard.store.folder import Folder
from fieldvault.guard.store.keys import create_store, find_key
from fieldvault.guard.store.values import SecretStore

SHORTEST_PASSPHRASE = 8  # bytes


class Lenient(click.Command):
    """A command that warns of surplus arguments and goes on, since VaultMCP ignored them."""

    ignore_unknown_options = True
    allow_extra_args = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = {name for option in self.get_params(ctx) for name in option.opts}
        # Ahead of the alias, click would take an unknown flag for the alias.
        flags = takewhile(lambda word: word.startswith("-") and word != "--", args)
        unknown = [word for word in flags if word.partition("=")[0] not in known]
        rest = list(args)
        for word in unknown:
            rest.remove(word)
        left = super().parse_args(ctx, rest)
        if surplus := unknown + left:
            # They are not shown, for they may be the rest of an unquoted secret.
            warn(f"{len(surplus)} surplus argument(s) ignored; see --help.")
        return left


def say(line: str) -> None:
    click.echo(f"  {printable(line)}")


def warn(line: str) -> None:
    click.echo(f"  warning: {printable(line)}", err=True)


def has_terminal() -> bool:
    return any(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def hidden(prompt: str) -> str:
    try:
        return getpass.getpass(f"  {prompt}: ", sys.stderr)
    except EOFError:
        raise click.Abort from None


def passphrase_prompt() -> Callable[[], str] | None:
    return (lambda: hidden("Passphrase")) if has_terminal() else None


def new_passphrase() -> str:
    if not has_terminal():
        raise BadInput(
            "there is no keychain to hold a new key, and no terminal to ask for a passphrase.",
            hint="Set VAULTMCP_KEY, or run this in a terminal.",
        )
    warn("no keychain is available, so a passphrase will protect the vault.")
    passphrase = hidden("New passphrase")
    if len(passphrase.encode(errors="replace")) < SHORTEST_PASSPHRASE:
        raise BadInput(f"the passphrase must have {SHORTEST_PASSPHRASE} bytes or more.")
    if hidden("Again") != passphrase:
        raise BadInput("the passphrases differ.")
    return passphrase


def open_store(*, create: bool = False) -> SecretStore:
    folder = Folder.current()
    master = create_store(folder, new_passphrase) if create else None
    return SecretStore(folder, master or find_key(folder, ask=passphrase_prompt()).master)
