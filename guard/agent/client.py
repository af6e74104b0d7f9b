"""The agent's client, which runs before and after every tool call.

Its cost is its imports: `socket`, `json`, `re` or `typing` would each take about as long as
starting Python. A test pins the list.

A request is the fields of `FIELDS`, then a body, with NUL between them. A reply is `+` and a body;
anything else declines, and the caller does the work itself.
"""

import _socket
import os
import sys

from fieldvault import __version__

PASSPHRASE_VARIABLE = "VAULTMCP_KEY"
SOCKET_NAME = "agent.sock"
SETTINGS_VARIABLES = ("HOME", "XDG_CONFIG_HOME", "VAULT_CONFIG")  # they locate the settings file
FIELDS = ("verb", "argument", "passphrase", "build", *SETTINGS_VARIABLES)
MAX_EVENT_BYTES = 64_000_000
REPLY_SECONDS = 25
SET_TRAP, REDACT_OUTPUT = "claude-session", "claude-exit"  # the two hooks of `exit_trap`
_LONGEST_ADDRESS = 100  # bytes; the limit is 104 on macOS and 108 on Linux


def folder_path() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("VAULTMCP_DIR") or "~/.vaultmcp"))


def build() -> str:
    """Identify this installation and version, so that an agent of old code never answers."""
    return f"{__version__} {os.stat(__file__).st_mtime_ns} {__file__}"


def at_socket(folder: str, endpoint: _socket.socket, *, bind: bool = False) -> None:
    """Connect or bind to the folder's socket, even if its path is too long for an address."""
    reach = endpoint.bind if bind else endpoint.connect
    path = os.path.join(folder, SOCKET_NAME)
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        return reach(path)
    here = os.getcwd()
    os.chdir(folder)
    try:
        return reach(SOCKET_NAME)
    finally:
        os.chdir(here)


def ask(
    folder: str, verb: str, argument: str = "", body: bytes = b"", passphrase: str | None = None
) -> bytes | None:
    """Return the agent's reply, or None if there is no agent or it declines."""
    if not hasattr(_socket, "AF_UNIX"):
        return None
    if passphrase is None:
        passphrase = os.environ.get(PASSPHRASE_VARIABLE, "")
    places = [os.environ.get(name, "") for name in SETTINGS_VARIABLES]
    places = [place and os.path.abspath(os.path.expanduser(place)) for place in places]
    head = "\0".join([verb, argument, passphrase, build(), *places, ""])
    try:
        if os.lstat(os.path.join(folder, SOCKET_NAME)).st_uid != os.getuid():
            return None
        connection = _socket.socket(_socket.AF_UNIX)
    except OSError:
        return None
    try:
        connection.settimeout(REPLY_SECONDS)
        at_socket(folder, connection)
        connection.sendall(os.fsencode(head))
        connection.sendall(body)
        connection.shutdown(_socket.SHUT_WR)
        reply = receive(connection)
    except OSError:
        return None
    finally:
        connection.close()
    # The last byte tells a whole reply from one whose sender was killed.
    return reply[1:-1] if reply.startswith(b"+") and reply.endswith(b"\0") else None


def receive(connection: _socket.socket) -> bytes:
    return b"".join(iter(lambda: connection.recv(1 << 18), b""))


def get(alias: str) -> bytes | None:
    """Return a value from the agent's socket or else its pipe, or None if neither gives it."""
    value = ask(folder_path(), "get", alias)
    if value is None:
        from fieldvault.guard.agent.handoff import take

        return take(folder_path(), alias)
    return value


def hook(assistant: str) -> int:
    """Answer the event on standard input, and give the exit status."""
    event = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
    if assistant in (SET_TRAP, REDACT_OUTPUT):
        from fieldvault.guard.hooks import exit_trap

        return exit_trap.install() if assistant == SET_TRAP else exit_trap.redact_output()
    reply = ask(folder_path(), "hook", assistant, event)
    if reply is None:
        from fieldvault.guard.hooks.respond import answer

        reply = answer(event, assistant)
    status, output, errors = reply.split(b"\0", 2)
    sys.stderr.buffer.write(errors)
    sys.stdout.buffer.write(output)
    return int(status)
