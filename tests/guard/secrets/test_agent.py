import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fieldvault.guard.agent import client, control
from fieldvault.guard.hooks.respond import answer
from fieldvault.guard.store import audit
from tests.guard.secrets.support import PASSPHRASE, WORDS, OpenVault, after, launch, token, vaultmcp

EVENT = json.dumps(after("Bash", WORDS)).encode()


def agent_answers(vault):
    return client.ask(str(vault.folder.root), "hook", "", EVENT)


@pytest.fixture
def locked(with_agent):
    vault = OpenVault.with_passphrase()
    vault.store.set("DB", WORDS)
    return vault


@pytest.mark.parametrize("agent", [True, False], ids=["with an agent", "without"])
def test_forty_secrets_through_eight_hooks_at_once_each_keep_their_own_value(
    real_vault, agent, request
):
    if agent:
        request.getfixturevalue("with_agent")
    tokens = [token(seed) for seed in range(40)]
    calls = 40 if agent else 8  # with an agent, later calls arrive while it is being started
    batches = [tokens[start::calls] for start in range(calls)]
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda batch: launch("hook", given=after("Bash", batch)), batches))
    real_vault.store.refresh()
    for batch, reply in zip(batches, replies, strict=True):
        placeholders = json.loads(reply.out)["hookSpecificOutput"]["updatedToolOutput"]
        assert [real_vault.store.values[each[7:-1]] for each in placeholders] == batch
    entries, fault = audit.verify(real_vault.folder)
    assert (len(real_vault.store.values), len(entries), fault) == (40, 40, None)
    assert (agent_answers(real_vault) is not None) == agent


def test_unlock_serves_hooks_and_look_ups_until_lock(locked):
    assert "wrong passphrase" in vaultmcp("unlock", given="wrong\n", status=1).err
    assert vaultmcp("unlock", given=f"{PASSPHRASE}\n").out == "  vault unlocked\n"
    assert launch("get", "DB").out == WORDS
    assert audit.verify(locked.folder).entries[-1].action == "get"
    vaultmcp("set", "new", given="stored since")
    assert "[vault:NEW]" in launch("hook", given=after("Bash", "stored since")).out
    assert vaultmcp("lock").out == "  cached key cleared\n"
    assert "vault is locked" in vaultmcp("get", "DB", status=1).err
    vaultmcp("unlock", given=PASSPHRASE)
    assert vaultmcp("get", "DB").out == WORDS


def test_a_key_from_the_environment_is_not_lent_to_callers_without_it(locked, monkeypatch):
    monkeypatch.setenv("VAULTMCP_KEY", PASSPHRASE)
    answer(EVENT, "")
    assert b"[vault:DB]" in agent_answers(locked)
    monkeypatch.delenv("VAULTMCP_KEY")
    assert agent_answers(locked) is None
    vaultmcp("get", "DB", status=1)


def test_the_agent_can_be_started_and_stopped_while_a_write_is_under_way(locked):
    with locked.folder.writing():
        control.hold(locked.folder, control.Grant(locked.master))
        assert agent_answers(locked) is not None
        vaultmcp("lock")
    assert agent_answers(locked) is None


def test_the_agent_follows_the_callers_settings(locked, project, monkeypatch):
    control.hold(locked.folder, control.Grant(locked.master))
    (project / "own.toml").write_text("[secrets]\nfail_closed = true\n")
    assert client.ask(str(locked.folder.root), "hook", "", b"{").startswith(b"0")
    monkeypatch.setenv("VAULT_CONFIG", "own.toml")
    assert client.ask(str(locked.folder.root), "hook", "", b"{").startswith(b"2")


def test_an_idle_agent_forgets_the_key_and_leaves(locked):
    control.hold(locked.folder, control.Grant(locked.master, idle_seconds=0.05))
    deadline = time.monotonic() + 60
    while (locked.folder.root / client.SOCKET_NAME).exists():
        assert time.monotonic() < deadline
        time.sleep(0.1)
    vaultmcp("get", "DB", status=1)


def test_after_an_upgrade_the_old_agent_is_replaced_and_the_vault_stays_unlocked(
    locked, monkeypatch
):
    control.hold(locked.folder, control.Grant(locked.master, idle_seconds=1234))
    monkeypatch.setattr(client, "build", lambda: "a later build")
    started = []
    start = control._start
    monkeypatch.setattr(control, "_start", lambda *given: started.append(start(*given)))
    assert agent_answers(locked) is None
    assert b"[vault:DB]" in answer(EVENT, "")
    assert len(started) == 1
    assert control.held(locked.folder, "").idle_seconds == 1234


def test_a_long_path_and_a_dead_agents_socket_are_no_obstacle(with_agent, home, monkeypatch):
    monkeypatch.setenv("VAULTMCP_DIR", str(home / ("long" * 40)))
    vault = OpenVault.with_passphrase()
    (vault.folder.root / client.SOCKET_NAME).touch()
    vaultmcp("unlock", given=PASSPHRASE)
    assert agent_answers(vault) is not None
    assert (vault.folder.root / client.SOCKET_NAME).stat().st_mode & 0o777 == 0o600


def test_with_no_unix_sockets_the_hook_works_alone(locked, passphrase, monkeypatch):
    monkeypatch.delattr("socket.AF_UNIX")
    monkeypatch.delattr("_socket.AF_UNIX")
    assert "[vault:DB]" in vaultmcp("hook", given=EVENT).out
    assert "Set VAULTMCP_KEY" in vaultmcp("unlock", status=1).err
    assert not (locked.folder.root / client.SOCKET_NAME).exists()


def test_a_hook_call_that_the_agent_answers_imports_next_to_nothing(locked):
    control.hold(locked.folder, control.Grant(locked.master))
    program = (
        "import sys; before = set(sys.modules); sys.argv[1:] = ['hook']\n"
        "from fieldvault.compat.vaultmcp import main; main()\n"
        "print(*set(sys.modules) - before, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", program], input=EVENT, capture_output=True)
    assert b"[vault:DB]" in done.stdout
    assert set(done.stderr.decode().split()) == {
        "_socket",
        "fieldvault",
        "fieldvault.guard",
        "fieldvault.guard.agent",
        "fieldvault.guard.agent.client",
        "fieldvault.compat",
        "fieldvault.compat.vaultmcp",
    }
