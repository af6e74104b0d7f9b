"""Handing single values to a command in a sandbox, which may read files but open no socket.

When a hook sees a command that will look an alias up, the agent offers that one value through a
named pipe for a while. The value is never on disk, and the key never enters the sandbox.
"""

import os
import shutil
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress

FOLDER_NAME = "handoff"
OFFER_SECONDS = 15 * 60  # the user may be slow to approve the command
_POLL_SECONDS = 0.02
_WAIT_SECONDS = 5


class Offers:
    """The agent's side: a pipe for each alias on offer, and a thread that fills it."""

    def __init__(self, root: str) -> None:
        self._folder = os.path.join(root, FOLDER_NAME)
        self._lock = threading.Lock()
        self._offers: dict[str, tuple[float, Callable[[], bytes]]] = {}

    def offer(self, alias: str, value: Callable[[], bytes]) -> None:
        """Give `value()` to each reader of the alias's pipe, for the next `OFFER_SECONDS`."""
        with self._lock:
            if alias not in self._offers:
                os.makedirs(self._folder, mode=0o700, exist_ok=True)
                self._new_pipe(alias)
                threading.Thread(target=self._serve, args=(alias,), daemon=True).start()
            self._offers[alias] = time.time() + OFFER_SECONDS, value

    def _new_pipe(self, alias: str) -> None:
        os.mkfifo(fresh := os.path.join(self._folder, f".{os.urandom(8).hex()}"), 0o600)
        os.replace(fresh, os.path.join(self._folder, alias))

    def _serve(self, alias: str) -> None:
        path = os.path.join(self._folder, alias)
        while value := self._value_on_offer(alias):
            # The open fails until a reader waits. After any other failure the reader gets no value.
            with (
                suppress(Exception),
                open(os.open(path, os.O_WRONLY | os.O_NONBLOCK), "wb") as pipe,
            ):
                self._new_pipe(alias)  # so that this reader is the last of this pipe
                os.set_blocking(pipe.fileno(), True)
                pipe.write(value() + b"\0")
            time.sleep(_POLL_SECONDS)

    def _value_on_offer(self, alias: str) -> Callable[[], bytes] | None:
        with self._lock, suppress(FileNotFoundError):
            deadline, value = self._offers[alias]
            if time.time() < deadline:
                return value
            del self._offers[alias]
            os.unlink(os.path.join(self._folder, alias))
        return None


def withdraw(root: str) -> None:
    """Remove every pipe, so that no reader waits for an agent that has gone."""
    shutil.rmtree(os.path.join(root, FOLDER_NAME), ignore_errors=True)


def take(root: str, alias: str) -> bytes | None:
    """Return the value that the agent offers for `alias`, or None if it offers none."""
    folder = os.path.join(root, FOLDER_NAME)
    if not (os.path.isdir(folder) and alias in os.listdir(folder)):
        return None
    import fcntl

    def give_up(*_: object) -> None:
        raise TimeoutError

    turn = os.open(folder, os.O_RDONLY)
    before = signal.signal(signal.SIGALRM, give_up)
    try:
        fcntl.flock(turn, fcntl.LOCK_EX)  # two readers of one pipe would each get a part
        signal.alarm(_WAIT_SECONDS)
        with open(os.path.join(folder, alias), "rb") as pipe:
            data = pipe.read()
    except OSError:
        return None
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)
        os.close(turn)
    return data[:-1] if data.endswith(b"\0") else None  # without it, the writer was killed
