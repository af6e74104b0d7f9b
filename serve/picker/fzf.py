"""Running fzf, with the options that 0.38 has."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

import click

from fieldvault.core.errors import VaultError

INSTALL_HINT = "Install it, as with `apt install fzf` or `brew install fzf`."
_NO_MATCH, _CANCELLED = 1, 130
# FZF_DEFAULT_OPTS may set the look, but not what is read, chosen or printed.
_BASE = (
    "--no-multi --no-select-1 --no-exit-0 --no-expect --no-read0 --no-print0 --no-print-query"
    " --no-tac --no-header-lines --no-preview --nth=.. --layout=reverse"
)


def run_fzf(
    options: Sequence[str], batches: Iterable[str], variables: Mapping[str, str] | None = None
) -> list[str]:
    """Return the lines that fzf prints. It takes keys while `batches` are still being written."""
    program = shutil.which("fzf")
    if program is None:
        raise VaultError("The picker needs fzf, which is not on the PATH.", INSTALL_HINT)
    with subprocess.Popen(
        [program, *_BASE.split(), *options],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # It runs previews in SHELL, and ours are written for sh.
        env={**os.environ, "SHELL": "/bin/sh", **(variables or {})},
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
