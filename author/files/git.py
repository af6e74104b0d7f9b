"""Running git, with its failures reported in its own words."""

import os
import subprocess
from pathlib import Path

from fieldvault.core.errors import VaultError


class GitFailed(VaultError):
    """git is missing, or exited with an error."""


def git(folder: Path, command: str, *arguments: str) -> str:
    # A repository's own settings can name a file monitor, which merely listing files would run.
    line = ["git", "-C", str(folder), "-c", "core.fsmonitor=false", command, *arguments]
    try:
        done = subprocess.run(line, capture_output=True, check=False)
    except FileNotFoundError:
        raise GitFailed("This command needs git, which is not on the PATH.") from None
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()
        raise GitFailed(f"`git {command}` failed: {said}")
    return os.fsdecode(done.stdout)


def records(output: str) -> list[str]:
    """The entries of a command that was given `-z`."""
    return [entry for entry in output.split("\0") if entry]
