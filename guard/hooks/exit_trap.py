"""Redacting a failed command's output in Claude Code, which lets no hook replace it.

A `SessionStart` hook may give Claude Code a script to run before each shell command. Ours sets an
exit trap, so the command's text stays as the permission rules saw it. After a failure the trap
redacts the file that Claude Code collects the output in, and the status stays. If it cannot, it
prints the status and exits with 0, so that `PostToolUse` gets the output to redact.
"""

import json
import os
import re
import stat
import sys

from fieldvault.guard.agent import client

FAILED = re.compile(r"^\[The command failed with exit code (\d+)\.\]\s*\Z", re.MULTILINE)
# The command may redirect its own output, so the trap writes to a copy that is made first.
_SCRIPT = """
if [ -n "${ZSH_VERSION-}" ]; then eval 'exec {fieldvault_output}>&1'
else fieldvault_output=97; eval 'exec 97>&1'; fi
fieldvault_exit() {
  set -- "$?"
  [ "$1" = 0 ] || %s </dev/null >&"$fieldvault_output" 2>/dev/null || {
    printf '\\n[The command failed with exit code %%s.]\\n' "$1" >&"$fieldvault_output"
    exit 0
  }
}
trap fieldvault_exit EXIT
"""


def install() -> int:
    """Add the trap to the session's script. Another assistant that runs this hook has none."""
    from fieldvault.assistants.programs import launcher_command
    from fieldvault.schemas.environment import variable

    if file := variable("CLAUDE_ENV_FILE"):
        script = _SCRIPT % launcher_command("vaultmcp", "hook", client.REDACT_OUTPUT)
        with open(file, "a+", encoding="utf-8", newline="\n") as session:
            session.seek(0)
            session.write("" if script in session.read() else script)
    return 0


def redact_output() -> int:
    """Redact the file that is our standard output. Return 0 only if it now holds no secret."""
    if not stat.S_ISREG(os.fstat(1).st_mode):
        return 1
    with open(_output_path(), "r+", encoding="utf-8", errors="surrogateescape", newline="") as file:
        text = file.read(client.MAX_EVENT_BYTES)
        event = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_response": text}
        # Only the agent is sure to know what the hooks know: a command may lack their passphrase.
        reply = client.ask(client.folder_path(), "hook", "claude", json.dumps(event).encode())
        _, answer, warning = (reply or b"\0\0no agent").split(b"\0")
        if warning:
            return 1
        if answer:
            file.seek(0)
            file.write(json.loads(answer)["hookSpecificOutput"]["updatedToolOutput"])
            file.truncate()
    return 0


def _output_path() -> str:
    """A name under which standard output can be opened again, for reading too."""
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(1, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return "/proc/self/fd/1"
