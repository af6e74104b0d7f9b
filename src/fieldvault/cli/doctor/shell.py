"""The picker's key."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from fieldvault.cli.doctor.finding import Finding, Subject, advice, ok, problem
from fieldvault.core.text import decode
from fieldvault.schemas.environment import variable
from fieldvault.serve.picker.fzf import INSTALL_HINT
from fieldvault.serve.picker.script import LOADED_VARIABLE

_LOADS_KEY = re.compile(r"^[^#\n]*vault\b.* shell-init\b", re.MULTILINE)


def check_key(subject: Subject) -> Iterator[Finding]:
    shell = Path(variable("SHELL")).stem
    file = _start_up_file(shell)
    key = variable(LOADED_VARIABLE)
    is_in_file = file and file.is_file() and _LOADS_KEY.search(decode(file.read_bytes()))
    if key:
        yield ok(f"This shell has loaded shell-init; the picker's key is {key}.")
    elif is_in_file:
        yield ok(f"{file} loads the picker's key.")
    elif file:
        command = subject.command("shell-init", shell)
        line = f"{command} | source" if shell == "fish" else f'eval "$({command})"'
        yield advice("The picker's key is not set up.", f"Add `{line}` to {file}.")
    else:
        fix = f"Use one of them, or run `{subject.command('pick')}`."
        yield advice("The picker's key needs zsh, bash or fish, and SHELL names none.", fix)
    if not shutil.which("fzf"):
        is_bound = key != "none" and (key or is_in_file)
        yield (problem if is_bound else advice)("The picker needs fzf.", INSTALL_HINT)


def _start_up_file(shell: str) -> Path | None:
    home = Path.home()
    return {
        "zsh": Path(variable("ZDOTDIR") or home, ".zshrc"),
        "bash": home / ".bashrc",
        "fish": Path(variable("XDG_CONFIG_HOME") or home / ".config", "fish", "config.fish"),
    }.get(shell)
