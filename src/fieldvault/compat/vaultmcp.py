"""`vaultmcp` and `vault secret`.

`hook` and `get` run around every tool call, so they ask the agent before anything is imported.
"""

import os
import sys

from fieldvault.guard.agent import client


def main() -> int:
    return run("vaultmcp", sys.argv[1:])


def run(program: str, arguments: list[str]) -> int:
    if sys.stdin is None:  # the caller closed it
        sys.stdin = open(os.devnull)  # noqa: SIM115
    match arguments:
        case ["hook"]:
            return client.hook("")
        case ["hook", assistant] if not assistant.startswith("-"):
            return client.hook(assistant)
        case ["get", alias] if not sys.stdout.isatty():
            if (value := client.get(alias)) is not None:
                sys.stdout.buffer.write(value)
                return 0
    from fieldvault.cli import runner
    from fieldvault.cli.secret import secret_command
    from fieldvault.compat.conventions import CONVENTIONS

    return runner.run(secret_command, CONVENTIONS, arguments, program)
