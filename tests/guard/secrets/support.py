"""Made-up secrets, and the guard driven as assistants and users drive it."""

import base64
import json
import random
import string
import subprocess
import sys
import textwrap
from functools import cache
from typing import NamedTuple

from click.testing import CliRunner

from fieldvault.assistants.programs import launcher_path
from fieldvault.compat.vaultmcp import run as run_program
from fieldvault.core.durable import private_folder
from fieldvault.core.edits import edited
from fieldvault.guard.detect import Detector
from fieldvault.guard.hooks.respond import respond
from fieldvault.guard.redact.conceal import Concealer
from fieldvault.guard.redact.known_values import KnownValues
from fieldvault.guard.store.folder import Folder
from fieldvault.guard.store.sealing import new_key, seal, wrap_key
from fieldvault.guard.store.values import SecretStore

PASSPHRASE = "a made-up phrase"
WORDS = "plum tractor velvet"  # a password that no rule detects
detector = cache(Detector)


def token(seed=0):
    letters = random.Random(seed).choices(string.ascii_letters + string.digits, k=36)
    return "gh" + "p_" + "".join(letters)


def random_string():
    """A value that only its randomness gives away."""
    return token().removeprefix("ghp_")


def key_block(seed=0):
    body = textwrap.wrap(base64.b64encode(random.Random(seed).randbytes(400)).decode(), 64)
    label = "RSA PRIVATE" + " KEY"
    return "\n".join([f"-----BEGIN {label}-----", *body, f"-----END {label}-----"])


@cache
def _wrapped_key():
    """Once for all tests, since Argon2 is slow on purpose."""
    master = new_key()
    return master, wrap_key(master, PASSPHRASE)


class OpenVault:
    def __init__(self, master=None):
        self.folder, self.master = Folder.current(), master or new_key()
        private_folder(self.folder.root)
        self.folder.values.write_bytes(seal(self.master, b"{}"))
        self.store = SecretStore(self.folder, self.master)
        self.known = KnownValues(self.store)

    @classmethod
    def with_passphrase(cls):
        master, wrapped = _wrapped_key()
        vault = cls(master)
        vault.folder.wrapped_key.write_bytes(wrapped)
        return vault

    def concealer(self):
        return Concealer(detector(strict=True), self.known, "test")

    def conceal(self, text):
        return edited(text, self.concealer().edits(text))

    def hook(self, payload, assistant=""):
        reply = hook(payload, self.known, assistant)
        for value in self.store.values.values():
            assert json.dumps(value)[1:-1] not in json.dumps(reply), "a real value in hook output"
        return reply


def hook(payload, vault, assistant=""):
    status, output, _ = respond(json.dumps(payload).encode(), assistant, vault).split(b"\0")
    assert status == b"0"
    return json.loads(output) if output else None


def before(tool, **arguments):
    return {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": arguments}


def after(tool, result, **arguments):
    return before(tool, **arguments) | {"hook_event_name": "PostToolUse", "tool_response": result}


def prompt(text):
    return {"hook_event_name": "UserPromptSubmit", "prompt": text}


class Done(NamedTuple):
    out: str
    err: str


def vaultmcp(*arguments, given="", status=0):
    """In this process."""
    with CliRunner().isolation(given) as (out, err, _):
        try:
            found = run_program("vaultmcp", [*map(str, arguments)])
        except SystemExit as leaving:
            found = leaving.code
        sys.stdout.flush()
        done = Done(out.getvalue().decode(), err.getvalue().decode())
    assert found == status, done
    return done


def launch(*arguments, given="", status=0, **options):
    """The installed program."""
    done = subprocess.run(
        [launcher_path("vaultmcp"), *map(str, arguments)],
        input=given if isinstance(given, str) else json.dumps(given),
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        **options,
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return Done(done.stdout, done.stderr)


def bash(script):
    return subprocess.run(
        ["bash", "-c", script], capture_output=True, text=True, timeout=120
    ).stdout
