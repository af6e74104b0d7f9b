"""Starting and stopping the agent, and handing it keys."""

import json
import os
import socket
import subprocess
import sys
from typing import NamedTuple

from fieldvault.guard.agent import handoff
from fieldvault.guard.agent.client import PASSPHRASE_VARIABLE, SOCKET_NAME, ask, at_socket
from fieldvault.guard.store.folder import Folder

# For a key that can be had again without the user: from the keychain or the environment.
CACHE_SECONDS = 15 * 60


class Grant(NamedTuple):
    """A key, for those who present `passphrase`, until it has gone unused for `idle_seconds`."""

    master: bytes
    passphrase: str = ""
    idle_seconds: float = CACHE_SECONDS

    def encode(self) -> bytes:
        return json.dumps([self.master.hex(), self.passphrase, self.idle_seconds]).encode()

    @classmethod
    def decode(cls, data: bytes) -> "Grant":
        master, passphrase, idle_seconds = json.loads(data)
        return cls(bytes.fromhex(master), passphrase, idle_seconds)


def is_possible() -> bool:
    return hasattr(socket, "AF_UNIX") and os.environ.get("VAULTMCP_AGENT") != "0"


def held(folder: Folder, passphrase: str) -> Grant | None:
    reply = ask(str(folder.root), "key", passphrase=passphrase)
    return Grant.decode(reply) if reply else None


def hold(folder: Folder, grant: Grant) -> None:
    """Give a key to the agent, starting one or replacing one of another build."""
    root = str(folder.root)
    with folder.managing_agent():
        if not grant.passphrase and folder.lock_marker.exists():
            return  # `lock` ran since the caller found its key
        if ask(root, "hold", body=grant.encode()) is None:
            unlocked = held(folder, "")
            stop(folder)
            _start(folder, [unlocked, grant] if unlocked else [grant])


def stop(folder: Folder) -> None:
    ask(str(folder.root), "stop")
    (folder.root / SOCKET_NAME).unlink(missing_ok=True)  # a killed agent leaves it behind
    handoff.withdraw(str(folder.root))


def is_blocked(folder: Folder) -> bool:
    """Whether an agent seems to be there, and a sandbox forbids this process to reach it."""
    if not (hasattr(socket, "AF_UNIX") and os.path.exists(folder.root / SOCKET_NAME)):
        return False
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            at_socket(str(folder.root), connection)
    except OSError as error:
        return isinstance(error, PermissionError)
    return False


def _start(folder: Folder, grants: list[Grant]) -> None:
    """Start an agent on a socket that already listens, so that an early request waits."""
    with socket.socket(socket.AF_UNIX) as listener:
        mask = os.umask(0o177)
        try:
            at_socket(str(folder.root), listener, bind=True)
        finally:
            os.umask(mask)
        listener.listen(socket.SOMAXCONN)
        module = "fieldvault.guard.agent.server"
        agent = subprocess.Popen(
            [sys.executable, "-P", "-m", module, folder.root, str(listener.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,  # an assistant waits until the hook's own are closed
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            cwd="/",
            env={name: value for name, value in os.environ.items() if name != PASSPHRASE_VARIABLE},
            start_new_session=True,
        )
    assert agent.stdin
    with agent.stdin:
        agent.stdin.write(b"\n".join(grant.encode() for grant in grants))
