"""Each file of the secrets folder damaged in turn: it is named, and the advice works."""

import json

import pytest

from fieldvault.cli.secret import status
from fieldvault.guard.agent import control
from fieldvault.guard.hooks.respond import answer
from tests.guard.secrets.support import PASSPHRASE, WORDS, after, before, token, vaultmcp

DAMAGE = {
    "emptied": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "cut to 44 bytes": lambda data: data[: min(44, len(data) - 1)],  # a key file's header
    "flipped": lambda data: data[:-2] + bytes([data[-2] ^ 0x81]) + data[-1:],
}


@pytest.fixture
def vault(real_vault, project):
    real_vault.store.set("DB", WORDS)
    (project / "a.conf").write_text(f"T={token()}\n")
    real_vault.hook(after("Read", token(), file_path=str(project / "a.conf")))
    return real_vault


@pytest.fixture(params=DAMAGE)
def damage(request, vault):
    def damage(name):
        file = vault.folder.root / name
        sound = file.read_bytes()
        file.write_bytes(DAMAGE[request.param](sound))
        return file, sound

    return damage


@pytest.mark.parametrize("name", ["key.enc", "store.enc"])
def test_a_damaged_key_or_store_is_named_and_both_ways_out_work(vault, damage, name, monkeypatch):
    monkeypatch.setattr(status, "round_trip", lambda: None)
    file, sound = damage(name)
    for command in (["get", "DB"], ["list"], ["set", "a", "value"], ["unlock"], ["repair"]):
        error = vaultmcp(*command, status=1).err
        assert str(file) in error and "backup" in error and "repair --start-over" in error
    assert str(file) in vaultmcp("status").out
    reply = answer(json.dumps(after("Bash", token())).encode(), "claude").decode()
    assert name in reply and token() not in reply

    file.write_bytes(sound)
    assert "nothing was changed" in vaultmcp("repair", "--start-over").out
    assert vaultmcp("get", "DB").out == WORDS

    damage(name)
    broken = file.read_bytes()
    vaultmcp("repair", "--start-over")
    assert (vault.folder.root / "damaged-1" / name).read_bytes() == broken
    vaultmcp("set", "new", given=WORDS)
    reply = answer(json.dumps(after("Bash", token(1))).encode(), "claude")
    assert b"[vault:GITHUB_TOKEN_2]" in reply
    assert "chain intact" in vaultmcp("audit").out


def test_while_it_is_unlocked_a_damaged_key_file_costs_no_value(vault, damage, with_agent):
    control.hold(vault.folder, control.Grant(vault.master))
    damage("key.enc")
    assert "anew" in vaultmcp("repair").out
    vaultmcp("lock")
    assert vaultmcp("get", "DB").out == WORDS


def test_a_missing_key_file_is_named(vault):
    vault.folder.wrapped_key.unlink()
    for command in (["get", "DB"], ["unlock"]):
        assert str(vault.folder.wrapped_key) in vaultmcp(*command, given=PASSPHRASE, status=1).err


@pytest.mark.parametrize("name", ["audit.log", "audit-anchor.json"])
def test_a_damaged_log_is_named_and_costs_no_value(damage, name):
    damage(name)
    assert vaultmcp("get", "DB").out == WORDS
    error = vaultmcp("audit", status=1).err
    assert name in error and "audit --restart" in error
    assert "chain intact" in vaultmcp("audit", "--restart").out


@pytest.mark.parametrize("name", ["aliases.json", "redacted-files.json", "write.lock"])
def test_the_other_files_mend_themselves(vault, damage, project, name):
    (vault.folder.root / name).write_bytes((vault.folder.root / name).read_bytes() + b"  ")
    damage(name)
    arguments = {"file_path": str(file := project / "a.conf"), "content": "U=[vault:GITHUB_TOKEN]"}
    assert vault.hook(before("Write", **arguments)) is None
    file.write_text(arguments["content"])
    vault.hook(after("Write", "", **arguments))
    assert file.read_text() == f"U={token()}"
    vaultmcp("set", "new", given="another value")
    assert vaultmcp("get", "DB").out == WORDS
