"""Look-ups from a command that may read files but open no socket."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fieldvault.guard.agent import client, control, handoff
from fieldvault.guard.store import audit
from tests.guard.secrets.support import WORDS, OpenVault, bash, before, launch, vaultmcp

pytestmark = pytest.mark.usefixtures("with_agent")
NO_SOCKETS = """
import sys
def forbid(event, _):
    if event == "socket.connect":
        raise PermissionError(1, "Operation not permitted")
sys.addaudithook(forbid)
"""
WRITE = "cat > app.conf <<'EOF'\nT=[vault:DB]\nEOF"


@pytest.fixture
def vault():
    vault = OpenVault.with_passphrase()
    vault.store.set("DB", WORDS)
    vault.store.set("OTHER", "another value")
    return vault


@pytest.fixture
def sandboxed(home):
    (home / "sitecustomize.py").write_text(NO_SOCKETS)
    return lambda script: bash(f"export PYTHONPATH='{home}'; exec 2>&1; {script}")


def hook(command):
    reply = launch("hook", "codex", given=before("Bash", command=command)).out
    return reply and json.loads(reply)["hookSpecificOutput"]["permissionDecisionReason"]


def test_a_command_gets_only_the_values_that_the_hook_saw_it_ask_for(vault, sandboxed, project):
    control.hold(vault.folder, control.Grant(vault.master))
    advised = hook(WRITE).partition("\n\n")[2]
    (file := project / "app.conf").write_text("as it was")
    assert "a sandbox keeps this command from" in sandboxed(advised)
    assert file.read_text() == "as it was"

    assert not hook(advised)
    assert not sandboxed(advised)
    assert file.read_text() == f"T={WORDS}\n"
    assert audit.verify(vault.folder).entries[-1][1:4] == ("get", "DB", "sandbox")
    assert "a sandbox keeps" in sandboxed("vaultmcp get OTHER")
    files = [path for path in vault.folder.root.rglob("*") if path.is_file()]
    assert all(WORDS.encode() not in path.read_bytes() for path in files)

    vaultmcp("lock")
    assert "vault is locked" in sandboxed(advised)
    assert file.read_text() == f"T={WORDS}\n"


def test_the_first_hook_call_hands_over_through_the_agent_it_starts(vault, sandboxed, passphrase):
    assert not hook('echo "$(vaultmcp get DB)"')
    assert sandboxed("unset VAULTMCP_KEY; vaultmcp get DB") == WORDS


def test_readers_at_once_each_get_all_of_a_long_value(home):
    value = b"0123456789" * 10_000  # more than a pipe holds
    handoff.Offers(str(home)).offer("A", lambda: value)
    program = "import sys; from fieldvault.guard.agent.handoff import take"
    program += "; print(len(take(*sys.argv[1:])))"
    with ThreadPoolExecutor(4) as pool:
        sizes = pool.map(bash, [f"'{sys.executable}' -c '{program}' '{home}' A"] * 8)
    assert set(sizes) == {"100000\n"}


def test_an_offer_ends_and_a_dead_agents_pipe_is_not_waited_on(home, monkeypatch):
    monkeypatch.setattr(handoff, "OFFER_SECONDS", 0.05)
    handoff.Offers(str(home)).offer("A", lambda: b"value")
    deadline = time.monotonic() + 60
    while (home / handoff.FOLDER_NAME / "A").exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)
    assert handoff.take(str(home), "A") is None
    bash(f"mkfifo '{home / handoff.FOLDER_NAME}/A'")
    monkeypatch.setattr(handoff, "_WAIT_SECONDS", 1)
    assert handoff.take(str(home), "A") is None
    assert client.get("../A") is None
