"""Claude Code hooks that steer an assistant towards the notes.

They run before the assistant's tool calls, so they load neither click nor a snapshot.
"""

import json
import sys
from collections.abc import Sequence
from contextlib import suppress

from fieldvault.author.hooks.handlers import HOOKS, OFF_SWITCH
from fieldvault.schemas.environment import variable

MAX_EVENT_BYTES = 16 * 2**20


def main(arguments: Sequence[str]) -> int:
    """Answer the event on standard input. Return 0, since a failure disturbs a session.

    With `--fail`, return 1 after a report: Claude Code shows it only if the hook fails.
    """
    hook = HOOKS.get(arguments[0]) if arguments else None
    if hook is None:
        print(f"Usage: claude-code-vault hook {'|'.join(HOOKS)} < EVENT.json", file=sys.stderr)
    elif variable(OFF_SWITCH) != "1" and sys.stdin:
        with suppress(OSError, ValueError, RecursionError):
            event = json.loads(sys.stdin.buffer.read(MAX_EVENT_BYTES))
            if isinstance(event, dict) and hook(event) and "--fail" in arguments:
                return 1
    return 0
