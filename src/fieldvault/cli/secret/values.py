"""Storing, showing and deleting values."""

import re
import sys
from collections.abc import Mapping

import click

from fieldvault.cli.secret.console import Lenient, hidden, open_store, say, warn
from fieldvault.core.errors import BadInput, NotFound
from fieldvault.core.terminal import printable
from fieldvault.guard.redact.placeholders import placeholder
from fieldvault.guard.store.folder import Folder
from fieldvault.guard.store.keys import find_key
from fieldvault.guard.store.values import SecretStore

MAX_VALUE_BYTES = 100_000  # an argument or a variable can hold little more
MAX_ALIAS_LENGTH = 100
_SHORTEST_PREVIEWED = 24  # so that `list` shows at most a third of a value
_NOT_TEXT = "the value is not UTF-8 text.", "Store it in Base64."


def _alias(typed: str, values: Mapping[str, str]) -> str:
    """Spell an alias as `set` does, so `my-db` is `MY_DB`, unless it is stored as typed."""
    return typed if typed in values else typed.upper().replace("-", "_")


@click.command("set", cls=Lenient, context_settings={"help_option_names": ["--help"]})
@click.argument("alias")
@click.argument("value", required=False)
@click.option("--multiline", is_flag=True, help="At the prompt, read lines until Ctrl-D.")
def set_command(alias: str, value: str | None, multiline: bool) -> None:
    """Store a value under ALIAS: from a pipe, a hidden prompt, or VALUE."""
    from fieldvault.guard.redact.known_values import SHORTEST_VALUE

    alias = _alias(alias, {})
    is_valid = re.fullmatch(rf"[A-Z0-9_]{{1,{MAX_ALIAS_LENGTH}}}", alias)
    if not is_valid and not (Folder.current().is_initialized() and alias in open_store().values):
        raise BadInput(f"an alias has up to {MAX_ALIAS_LENGTH} ASCII letters, digits, `_` and `-`.")
    if value is not None:
        warn("a value on the command line shows in process lists and shell history.")
    elif not sys.stdin.isatty():
        value = _piped()
    else:
        value = _typed_lines(alias) if multiline else _typed(alias)
    _check(value)
    say(f"{'updated' if open_store(create=True).set(alias, value) else 'stored '} [{alias}]")
    if len(value.strip()) < SHORTEST_VALUE:
        warn(f"a value of under {SHORTEST_VALUE} characters is not searched for in results.")


def _piped() -> str:
    import webencodings

    data = sys.stdin.buffer.read(2 * MAX_VALUE_BYTES + 8)  # enough to be refused, in any encoding
    try:
        return _without_final_line_end(webencodings.decode(data, "utf-8", "strict")[0])
    except UnicodeDecodeError:
        raise BadInput(*_NOT_TEXT) from None


def _typed(alias: str) -> str:
    value = hidden(f"Value for [{alias}]")
    if re.fullmatch(r"-----BEGIN [^-]*-----", value):
        raise BadInput("that is only the first line of a key.", "Use --multiline, or pipe it.")
    return value


def _typed_lines(alias: str) -> str:
    if sys.platform == "win32":
        raise BadInput("Windows has no hidden prompt for several lines.", "Pipe the value.")
    import termios

    before = termios.tcgetattr(sys.stdin)
    termios.tcsetattr(
        sys.stdin, termios.TCSANOW, [*before[:3], before[3] & ~termios.ECHO, *before[4:]]
    )
    try:
        click.echo(f"  Value for [{alias}], then Ctrl-D on an empty line:", err=True)
        return _without_final_line_end(sys.stdin.read())
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)


def _without_final_line_end(text: str) -> str:
    """Drop the line end that `echo` adds to one line. Several keep theirs, as a key file must."""
    line = text.rstrip("\r\n")
    return text if "\n" in line else line


def _check(value: str) -> None:
    if not value:
        raise BadInput("value cannot be empty")
    if re.search("[\0\ud800-\udfff]", value):
        raise BadInput(*_NOT_TEXT)
    if len(value.encode()) > MAX_VALUE_BYTES:
        raise BadInput(f"the value is over {MAX_VALUE_BYTES:,} bytes.")


@click.command("get", cls=Lenient)
@click.argument("alias")
def get_command(alias: str) -> None:
    """Print the value of ALIAS exactly. Never prompts."""
    folder = Folder.current()
    store = SecretStore(folder, find_key(folder, lenient=True).master)
    value = store.get(_alias(alias, store.values))
    if sys.stdout.isatty():
        click.echo(printable(value))
    else:
        sys.stdout.buffer.write(value.encode(errors="surrogateescape"))


def _values_if_any() -> Mapping[str, str]:
    values = open_store().values if Folder.current().is_initialized() else {}
    if not values:
        say("vault is empty")
    return values


@click.command("list", cls=Lenient)
def list_command() -> None:
    """Show each alias, with the ends of a long value."""
    if not (values := _values_if_any()):
        return
    click.echo(f"\n  Vault — {len(values)} secret(s)\n")
    for alias, value in sorted(values.items()):
        say(f"{alias:<36} {_preview(value)}")
    click.echo()


def _preview(value: str) -> str:
    line = " ".join(value.split())
    return f"{line[:4]}…{line[-4:]}" if len(line) >= _SHORTEST_PREVIEWED else "****"


@click.command("export-aliases", cls=Lenient)
def export_command() -> None:
    """Print the placeholders as Markdown, for an assistant's instructions."""
    if not (values := _values_if_any()):
        return
    click.echo("\n# Secrets in the vault\n# In a shell command, each stands for its value.\n")
    for alias in sorted(values):
        click.echo(printable(f"- {placeholder(alias)}"))
    click.echo()


@click.command("delete", cls=Lenient)
@click.argument("alias")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
def delete_command(alias: str, yes: bool) -> None:
    """Delete ALIAS. A hook never gives that name to another value."""
    store = open_store()
    if (alias := _alias(alias, store.values)) not in store.values:
        raise NotFound(f"[{alias}] not found")
    if not yes:
        click.echo(printable(f"  Delete [{alias}]? Type yes to go on: "), nl=False)
        answer = sys.stdin.readline()
        if not sys.stdin.isatty():
            click.echo()
        if answer.lower().split()[:1] != ["yes"]:
            return say("cancelled")
    store.delete(alias)
    return say(f"deleted [{alias}]")


COMMANDS = (set_command, get_command, list_command, export_command, delete_command)
