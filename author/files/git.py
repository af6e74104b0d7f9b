"""Running git, and committing and pushing the notes but nothing else in their repository."""

import os
import subprocess
from datetime import UTC, datetime
from pathlib import Path

from fieldvault.core.durable import TEMPORARY_SUFFIX
from fieldvault.core.errors import VaultError

_SUBJECT = "vault: sync"
_NOTES_ONLY = (
    "--",
    ".",
    ":(exclude,glob)**/.vault-cache/**",
    f":(exclude,glob)**/.*{TEMPORARY_SUFFIX}",
)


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


def changes(root: Path) -> list[str]:
    """Lines of `git status --short`."""
    options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames")
    return records(git(root, "status", *options, *_NOTES_ONLY))


def commit(root: Path) -> str:
    """Commit the notes and return the subject. Whatever else is staged stays staged."""
    subject = f"{_SUBJECT} {datetime.now(UTC):%Y-%m-%d %H:%M:%S}"
    git(root, "add", "--all", *_NOTES_ONLY)
    git(root, "commit", "--message", subject, *_NOTES_ONLY)
    return subject


def awaits_push(root: Path) -> bool:
    """Whether an earlier sync committed and then failed to push."""
    unpushed = ("--ignore-missing", "HEAD", "--not", "--remotes")
    return bool(git(root, "rev-list", "-1", f"--grep=^{_SUBJECT} ", *unpushed))


def push(root: Path) -> None:
    try:
        git(root, "push")
    except GitFailed as failure:
        raise GitFailed(
            f"The notes are committed but not pushed. {failure.message}\n",
            hint="Once that is mended, run `sync` again.",
        ) from None
