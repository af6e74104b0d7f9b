"""Putting one file in the place of another, while an editor that knows no lock of ours may save it.

No check before a rename can rule out a save just after the check. So the two files are exchanged,
and the one that was replaced is read afterwards, when no save can reach it any more.
"""

import ctypes
import errno
import os
import shutil
import signal
import sys
import time
from pathlib import Path

from fieldvault.core.durable import sync
from fieldvault.core.errors import VaultError

WRITER_TIMEOUT_SECONDS = 1.0
_AT_FDCWD = -100
# The flags of Linux's renameat2, and of macOS's renamex_np.
_NO_REPLACE, _EXCHANGE = (4, 2) if sys.platform == "darwin" else (1, 2)


class ChangedMeanwhile(VaultError):
    """Another program changed a file between our reading and our writing it."""

    def __init__(self, file: Path) -> None:
        super().__init__(
            f"Another program changed {file} during the write.",
            hint="Its change stays, and nothing was written. Try again.",
        )


def swap(partial: Path, file: Path, before: bytes) -> None:
    """Put `partial` in the place of `file`, which holds `before`, and leave the old file there.

    Text that is appended at the last moment is carried over. Any other save is put back.
    """
    # A network drive may refuse every lease, also on `partial`, which nobody has open.
    can_tell = not _is_open_for_writing(partial)
    if can_tell and not _writers_finish(file):
        raise VaultError(
            f"Another program holds {file} open for writing, and its next lines would be lost.",
            hint="Nothing was written. Try again when that program has closed the file.",
        )
    if file.read_bytes() != before:
        raise ChangedMeanwhile(file)
    is_undoing = False
    while True:
        incoming = partial.read_bytes()
        _exchange(partial, file)
        sync(file.parent)
        is_final = not can_tell or _writers_finish(partial) or is_undoing
        if is_final and (replaced := partial.read_bytes()).startswith(before):
            break
        before, is_undoing = incoming, True
    if appended := replaced[len(before) :]:
        with file.open("ab") as stream:
            stream.write(appended)
        sync(file)
    if is_undoing:
        raise ChangedMeanwhile(file)


def rename_to_free_name(old: Path, new: Path) -> None:
    """Rename a file, unless another has taken the name."""
    if os.path.lexists(new) and not (new.exists() and new.samefile(old)):
        raise ChangedMeanwhile(new)
    try:
        if new.exists() or not _rename_with(_NO_REPLACE, old, new):  # it exists if case is folded
            old.rename(new)
    except FileExistsError:
        raise ChangedMeanwhile(new) from None
    sync(new.parent)


def _exchange(partial: Path, file: Path) -> None:
    """Exchange two files. Where that takes several steps, a save by rename can slip between."""
    if _rename_with(_EXCHANGE, partial, file):
        return
    aside = partial.with_stem(f".{os.urandom(8).hex()}")
    try:
        os.link(file, aside)
    except OSError:
        shutil.copy2(file, aside)
    partial.replace(file)
    aside.replace(partial)


def _rename_with(flag: int, old: Path, new: Path) -> bool:
    """Rename with one of the system's flags. Return False if the file system has no such thing."""
    libc = ctypes.CDLL(None, use_errno=True) if os.name == "posix" else None
    if rename := getattr(libc, "renameat2", None):
        failed = rename(_AT_FDCWD, bytes(old), _AT_FDCWD, bytes(new), flag)
    elif rename := getattr(libc, "renamex_np", None):
        failed = rename(bytes(old), bytes(new), flag)
    else:
        return False
    if failed and (code := ctypes.get_errno()) not in (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP):
        raise OSError(code, os.strerror(code), str(new))
    return not failed


def _writers_finish(file: Path) -> bool:
    """Wait until no program has `file` open for writing. Return False if one still does."""
    deadline = time.monotonic() + WRITER_TIMEOUT_SECONDS
    while _is_open_for_writing(file):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.002)
    return True


def _is_open_for_writing(file: Path) -> bool:
    """Whether Linux refuses a read lease on it. No other system can tell."""
    if sys.platform != "linux":
        return False
    import fcntl

    with file.open("rb") as stream:
        try:
            # The signal for a broken lease is fatal by default, and this one is ignored.
            fcntl.fcntl(stream, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(stream, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except BlockingIOError:
            return True
        except OSError:  # the file is another user's, or its file system has no leases
            pass
    return False
