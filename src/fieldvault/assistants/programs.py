"""How an assistant's settings name our programs."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

from fieldvault.core.errors import BadInput

NOTES_LAUNCHER = "claude-code-vault"


def launcher_path(name: str) -> str:
    """One of our programs, by its absolute path: an assistant seldom has the user's PATH."""
    file = f"{name}.exe" if os.name == "nt" else name
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    scripts = (sysconfig.get_path("scripts", scheme) for scheme in schemes)
    for folder in (os.path.dirname(sys.executable), *scripts):
        if (path := Path(folder, file)).is_file():
            return path.absolute().as_posix()
    raise BadInput(f"The program `{name}` is not installed beside {sys.executable}.")


def launcher_command(name: str, *arguments: str) -> str:
    """A line for a shell that starts one of our programs."""
    return " ".join([quoted_program(launcher_path(name)), *map(shlex.quote, arguments)])


def quoted_program(path: str) -> str:
    """Quote a program's path so that a POSIX shell and PowerShell both run it.

    PowerShell takes a line that begins with a quote for a string, and the hook then fails open. So
    only the folders that need it are quoted, as in `C:/"Program Files"/vaultmcp.exe`.
    """

    def quoted(part: re.Match[str]) -> str:
        if part["active"]:
            return f"'{part[0]}'"
        return part[0] if re.fullmatch(r"[\w.:+-]+", part[0]) else f'"{part[0]}"'

    return re.sub(r"""(?P<active>[$`\\"“”„]+)|[^/$`\\"“”„]+""", quoted, path)


def notes_program() -> str:
    """The notes launcher by its bare name if that is sure to start us, as teams share settings.

    Otherwise its absolute path: the PATH may lead to the npm package of the same name, or find us
    only while a virtual environment is active.
    """
    ours, found = launcher_path(NOTES_LAUNCHER), shutil.which(NOTES_LAUNCHER)
    if found is None or not os.path.samefile(found, ours):
        return ours
    needs_activating = sys.prefix != sys.base_prefix and found.startswith(sys.prefix + os.sep)
    return ours if needs_activating else NOTES_LAUNCHER


def locate(program: str) -> str | None:
    """The file that a program's name in a settings file leads to, if there is one."""
    return shutil.which(expanded(program))


def expanded(path: str) -> str:
    """A path from a settings file, with its variables and `~` replaced."""
    return os.path.expanduser(os.path.expandvars(path))


def command_line(entry: object) -> list[str]:
    """The `command` and `args` of a server or a hook. Empty for one that starts no program."""
    if not isinstance(entry, dict) or not entry.get("command"):
        return []
    arguments = entry.get("args")
    return [*map(str, [entry["command"], *(arguments if isinstance(arguments, list) else [])])]


def option_value(words: list[str], option: str) -> str | None:
    """The word after `option` in a command line, if there is one."""
    return words[words.index(option) + 1] if option in words[:-1] else None
