"""The agent: answers one request at a time, and exits when it holds no key.

It never prompts and never asks the keychain, so nothing can keep it waiting but a client.
"""

import os
import resource
import socket
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from fieldvault.guard.agent import client, handoff
from fieldvault.guard.agent.control import Grant
from fieldvault.guard.hooks.respond import respond
from fieldvault.guard.redact.known_values import KnownValues
from fieldvault.guard.store.folder import Folder
from fieldvault.guard.store.values import SecretStore

WATCH_SECONDS = 2
CLIENT_SECONDS = 5


class _Held:
    def __init__(self, folder: Folder, grant: Grant) -> None:
        self.grant = grant
        self.known = KnownValues(SecretStore(folder, grant.master), grant.passphrase)
        self.last_used = time.time()  # a monotonic clock would stop while a laptop sleeps


class Agent:
    def __init__(self, folder: Folder, listener: socket.socket) -> None:
        self._folder = folder
        self._listener = listener
        self._socket_file = folder.root / client.SOCKET_NAME
        self._identity = self._socket_file.stat()
        self._build = client.build()
        self._held: dict[str, _Held] = {}
        self._offers = handoff.Offers(str(folder.root))

    def hold(self, grant: Grant) -> None:
        self._held[grant.passphrase] = _Held(self._folder, grant)

    def serve(self) -> None:
        self._listener.settimeout(WATCH_SECONDS)
        while self._held and self._is_reachable():
            # On any failure the client gets no reply, does the work itself and reports the cause.
            with suppress(Exception), self._listener.accept()[0] as connection:
                self._forget_idle_keys()
                connection.settimeout(CLIENT_SECONDS)
                reply = self._answer(client.receive(connection))
                if reply is not None:
                    connection.sendall(b"+%b\0" % reply)
            self._forget_idle_keys()
        if self._is_reachable():
            self._socket_file.unlink()
            handoff.withdraw(str(self._folder.root))

    def _is_reachable(self) -> bool:
        """Whether the socket is still ours: not deleted, nor taken by another agent."""
        with suppress(OSError):
            return os.path.samestat(self._socket_file.stat(), self._identity)
        return False

    def _forget_idle_keys(self) -> None:
        for passphrase, held in list(self._held.items()):
            if time.time() - held.last_used > held.grant.idle_seconds:
                del self._held[passphrase]

    def _answer(self, message: bytes) -> bytes | None:
        *fields, body = message.split(b"\0", len(client.FIELDS))
        request = dict(zip(client.FIELDS, map(os.fsdecode, fields), strict=True))
        verb, held = request["verb"], self._held.get(request["passphrase"])
        # `stop` and `key` work between any two builds, so that an upgrade keeps the vault unlocked.
        if verb == "stop":
            self._socket_file.unlink()
            return b""
        if verb == "key":
            return held.grant.encode() if held else None
        if request["build"] != self._build:
            return None
        if verb == "hold":
            self.hold(Grant.decode(body))
            return b""
        if not (held := held or self._held.get("")):
            return None
        held.last_used = time.time()
        held.known.store.refresh()
        if verb == "get":
            return held.known.store.get(request["argument"]).encode(errors="surrogateescape")
        if verb == "offer":
            self._offer(held, request["argument"])
            return b""
        for name in client.SETTINGS_VARIABLES:
            os.environ.pop(name, None)
            if request[name]:
                os.environ[name] = request[name]
        offer = partial(self._offer, held)
        return respond(body, request["argument"], held.known, offer) if verb == "hook" else None

    def _offer(self, held: _Held, alias: str) -> None:
        def value() -> bytes:
            store = SecretStore(self._folder, held.grant.master)  # its own, for it runs in a thread
            return store.get(alias, "sandbox").encode(errors="surrogateescape")

        with suppress(OSError):  # a command outside a sandbox needs no pipe
            if alias in held.known.store.values:
                self._offers.offer(alias, value)


def main(root: str, descriptor: str) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold the key
    agent = Agent(Folder(Path(root)), socket.socket(fileno=int(descriptor)))
    for line in sys.stdin.buffer:
        agent.hold(Grant.decode(line))
    agent.serve()


if __name__ == "__main__":
    main(*sys.argv[1:])
