"""Proof that the installed program works, from a tool's result to a look-up."""

import json
import os
import subprocess
import tempfile

from fieldvault.assistants.programs import launcher_path
from fieldvault.core.errors import VaultError
from fieldvault.guard.agent.client import PASSPHRASE_VARIABLE
from fieldvault.guard.redact.placeholders import PLACEHOLDER

_SECONDS = 60


def round_trip() -> None:
    """Send a made-up token through the hook and back from `get`, in a scratch store."""
    token = f"ghp_{os.urandom(18).hex()}"
    event = {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_response": token}
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {
            "VAULTMCP_DIR": folder,
            "VAULTMCP_AGENT": "0",
            PASSPHRASE_VARIABLE: os.urandom(16).hex(),
        }
        _vaultmcp(environment, "set", "PROBE", given=os.urandom(16).hex())
        reply = _vaultmcp(environment, "hook", given=json.dumps(event))
        if token in reply or not (replacement := PLACEHOLDER.search(reply)):
            raise VaultError("the hook did not replace a made-up token.")
        if _vaultmcp(environment, "get", replacement[1]) != token:
            raise VaultError("`get` did not return the token that the hook stored.")


def _vaultmcp(environment: dict[str, str], *arguments: str, given: str = "") -> str:
    try:
        done = subprocess.run(
            [launcher_path("vaultmcp"), *arguments],
            input=given,
            env=environment,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise VaultError(f"`{arguments[0]}` did not answer in {_SECONDS} s.") from None
    if done.returncode or done.stderr:
        raise VaultError(f"`{arguments[0]}` said: {done.stderr.strip()[-300:]}")
    return done.stdout
