"""The line in a shell's start-up file that loads the picker's key."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from fieldvault.core.durable import rewriting
from fieldvault.schemas.environment import variable
from fieldvault.schemas.settings import absolute
from fieldvault.serve.picker.quoting import quoted

_MARK = "# added by vault setup"
_OURS = re.compile(rf"^.* {_MARK}\r?(\n|\Z)".encode(), re.MULTILINE)
_LOADS_KEY = re.compile(rb"^[^#\n]*vault\b.* shell-init\b", re.MULTILINE)


def users_shell() -> tuple[str, Path | None]:
    """Return the shell's name and, if we have a script for it, its start-up file."""
    name, home = Path(variable("SHELL")).stem, Path.home()
    return name, {
        "zsh": Path(variable("ZDOTDIR") or home, ".zshrc"),
        "bash": home / ".bashrc",
        "fish": Path(variable("XDG_CONFIG_HOME") or home / ".config", "fish", "config.fish"),
    }.get(name)


def init_line(shell: str, program: Sequence[str]) -> str:
    command = " ".join(quoted(word, "") for word in (*program, "shell-init", shell))
    return f"{command} | source" if shell == "fish" else f'eval "$({command})"'


def content(file: Path) -> bytes:
    return file.read_bytes() if file.exists() else b""


def loads_key(text: bytes) -> bool:
    return bool(_LOADS_KEY.search(text))


def with_line(text: bytes, line: str | None) -> bytes:
    """Return the text with our line put in, or with None taken out. The user's own is left."""
    ours = os.fsencode(f"{line}  {_MARK}\n") if line else b""
    if not line or _OURS.search(text):
        return _OURS.sub(lambda _: ours, text)
    if loads_key(text):
        return text
    return text + b"\n" * (text[-1:] not in (b"", b"\n")) + ours


def write_line(file: Path, line: str | None) -> None:
    """Edit the file as it is now, through any link and keeping its mode."""
    target = absolute(file)
    with rewriting(target) as partial:
        partial.write_bytes(with_line(content(target), line))
