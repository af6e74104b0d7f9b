"""Running fzf, with the options that 0.38 has."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import click

from fieldvault.core.errors import VaultError
from fieldvault.schemas.environment import variable

INSTALL_HINT = "Install it, as with `apt install fzf` or `brew install fzf`."
_NO_MATCH, _CANCELLED = 1, 130
# The user's defaults may set the look and the keys, but not what is read, chosen or printed.
_LOOK = re.compile(
    r"--(no-)?(bind|black|bold|[a-z-]*border[a-z-]*|color|cycle|ellipsis|gutter|height"
    r"|highlight-line|info|margin|marker|min-height|mouse|padding|pointer|scroll-off|scrollbar"
    r"|separator|style|tmux|unicode)(=.*)?",
    re.DOTALL,
)


def vault_command(arguments: str, *, interactive: bool = False) -> str:
    """Return a line with which fzf starts this program.

    The path travels in a variable, since fzf would expand any braces in it. -P keeps the working
    folder, which may hold anything, off the import path.
    """
    if not _sh():  # so fzf uses cmd.exe
        return f'"%FIELDVAULT_PYTHON%" -P -m fieldvault {arguments}'
    terminal = " </dev/tty >/dev/tty" if interactive else ""
    return f'"$FIELDVAULT_PYTHON" -P -m fieldvault {arguments}{terminal}'


def _sh() -> str:
    return shutil.which("sh") or shutil.which("sh", path=os.defpath) or ""


def users_look() -> list[str]:
    """Return those of the user's default options that cannot change what fzf prints."""
    written = variable("FZF_DEFAULT_OPTS")
    with suppress(OSError):
        written = f"{Path(variable('FZF_DEFAULT_OPTS_FILE')).read_text('utf-8')}\n{written}"
    kept, is_look = [], False
    with suppress(ValueError):  # a quotation is left open
        for word in shlex.split(re.sub(r"(?<!\S)#.*", "", written)):
            if word.startswith(("-", "+")):  # anything else is the value of the option before it
                is_look = bool(_LOOK.fullmatch(word))
            kept += [word] if is_look else []
    return kept


def run_fzf(
    options: Sequence[str], batches: Iterable[str], variables: Mapping[str, str] | None = None
) -> list[str]:
    """Return the lines that fzf prints. It takes keys while `batches` are still being written."""
    program = shutil.which("fzf")
    if program is None:
        raise VaultError("The picker needs fzf, which is not on the PATH.", INSTALL_HINT)
    ours = {"SHELL": _sh(), "FIELDVAULT_PYTHON": sys.executable, **(variables or {})}
    with subprocess.Popen(
        [program, *users_look(), "--layout=reverse", *options],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "FZF_DEFAULT_OPTS": "", "FZF_DEFAULT_OPTS_FILE": "", **ours},
        encoding="utf-8",
        errors="replace",
    ) as fzf:
        assert fzf.stdin and fzf.stdout
        with suppress(BrokenPipeError), fzf.stdin:  # the user chose before the end of the list
            fzf.stdin.writelines(batches)
        printed = fzf.stdout.read()
    if fzf.returncode == _CANCELLED:
        raise click.Abort
    if fzf.returncode not in (0, _NO_MATCH):
        raise VaultError(
            f"fzf failed with status {fzf.returncode}.",
            "It needs a terminal, version 0.38 or later, and valid FZF_DEFAULT_OPTS.",
        )
    return printed.split("\n")[:-1]
