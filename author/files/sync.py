"""Commit and push the vault, and nothing else in its repository."""

from datetime import UTC, datetime
from pathlib import Path

from fieldvault.author.files.git import GitFailed, git, records
from fieldvault.core.durable import TEMPORARY_SUFFIX

_SUBJECT = "vault: sync"
_NOTES_ONLY = (
    "--",
    ".",
    ":(exclude,glob)**/.vault-cache/**",
    f":(exclude,glob)**/.*{TEMPORARY_SUFFIX}",
)


def changes(root: Path) -> list[str]:
    """Lines of `git status --short`."""
    options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames")
    return records(git(root, "status", *options, *_NOTES_ONLY))


def commit(root: Path) -> str:
    """Naming the paths keeps whatever else is staged out of the commit, and still staged."""
    subject = f"{_SUBJECT} {datetime.now(UTC):%Y-%m-%d %H:%M:%S}"
    git(root, "add", "--all", *_NOTES_ONLY)
    git(root, "commit", "--message", subject, *_NOTES_ONLY)
    return subject


def awaits_push(root: Path) -> bool:
    """An earlier sync committed, and its push failed."""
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
