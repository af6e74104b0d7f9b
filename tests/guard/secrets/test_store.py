import base64
import hashlib
import json
import os
import shutil
import stat

import pytest
from nacl import bindings

from fieldvault.core.errors import NewerFormat, VaultError
from fieldvault.guard.store import audit, keychain
from fieldvault.guard.store.folder import Folder
from fieldvault.guard.store.sealing import new_key, seal
from fieldvault.guard.store.values import SecretStore
from tests.guard.secrets.support import PASSPHRASE, WORDS, token, vaultmcp
from tests.support import shared


@pytest.fixture
def old_vault(monkeypatch):
    folder = Folder.current()
    folder.root.mkdir()
    for file in shared("data/secrets-store").iterdir():
        shutil.copyfile(file, folder.root / file.name)
    monkeypatch.setenv("VAULTMCP_KEY", "demo-passphrase")
    return folder


def test_a_vaultmcp_store_opens_unchanged(old_vault):
    before = old_vault.values.read_bytes(), old_vault.wrapped_key.read_bytes()
    assert "last 6 entries (chain intact)" in vaultmcp("audit").out
    assert vaultmcp("get", "demo-one").out == "correct horse battery staple"
    assert (old_vault.values.read_bytes(), old_vault.wrapped_key.read_bytes()) == before
    old_vault.log.write_bytes(b"".join(old_vault.log.read_bytes().splitlines(True)[:6]))
    assert "chain BROKEN" in vaultmcp("audit", status=1).out


def test_what_we_write_is_in_the_documented_format(passphrase):
    vaultmcp("set", "a", given=WORDS)
    folder = Folder.current()
    wrapped, box = folder.wrapped_key.read_bytes(), folder.values.read_bytes()
    assert len(wrapped) == 88
    derived = bindings.crypto_pwhash_alg(
        32, PASSPHRASE.encode(), wrapped[:16], 3, 2**26, bindings.crypto_pwhash_ALG_ARGON2ID13
    )
    decrypt = bindings.crypto_aead_xchacha20poly1305_ietf_decrypt
    master = decrypt(wrapped[40:], None, wrapped[16:40], derived)
    assert json.loads(decrypt(box[24:], None, box[:24], master)) == {"A": WORDS}
    assert list(json.loads(folder.log.read_text())) == ["ts", "action", "alias", "context", "chain"]
    assert all(WORDS.encode() not in file.read_bytes() for file in folder.root.iterdir())
    if os.name == "posix":
        assert stat.S_IMODE(folder.root.stat().st_mode) == 0o700
        assert {stat.S_IMODE(file.stat().st_mode) for file in folder.root.iterdir()} == {0o600}


def test_a_store_under_another_key_is_never_overwritten(vault, passphrase):
    before = vault.folder.values.read_bytes()
    assert "vault is locked" in vaultmcp("set", "a", given=WORDS, status=1).err
    assert vault.folder.values.read_bytes() == before
    assert not vault.folder.wrapped_key.exists()


@pytest.mark.parametrize("kept", [0, 20, -1])
def test_a_damaged_store_is_an_error_and_not_an_empty_vault(vault, kept):
    vault.folder.values.write_bytes(vault.folder.values.read_bytes()[:kept])
    with pytest.raises(VaultError, match="wrong key or tampered"):
        vault.store.set("A", WORDS)


def test_a_null_store_is_empty_and_odd_old_names_still_load(vault):
    vault.folder.values.write_bytes(seal(vault.master, b"null"))
    assert SecretStore(vault.folder, vault.master).values == {}
    vault.folder.values.write_bytes(seal(vault.master, json.dumps({"MY KEY.1": WORDS}).encode()))
    vault.store.refresh()
    assert vault.conceal(WORDS) == "[vault:MY_KEY_1]"
    assert vault.store.values == {"MY KEY.1": WORDS, "MY_KEY_1": WORDS}


def test_a_deleted_alias_is_never_issued_again(vault):
    assert vault.conceal(token(1)) == "[vault:GITHUB_TOKEN]"
    vault.store.delete("GITHUB_TOKEN")
    again = SecretStore(vault.folder, vault.master)
    assert again.admit({token(2): "GITHUB_TOKEN"}, "")[token(2)] == "GITHUB_TOKEN_2"


def test_a_name_that_only_an_older_log_remembers_is_not_issued(vault):
    vault.folder.log.write_text('{"action":"delete","alias":"GITHUB_TOKEN","chain":""}\n')
    assert vault.conceal(token()) == "[vault:GITHUB_TOKEN_2]"


def test_the_users_own_alias_wins_over_an_issued_one(vault):
    vault.conceal(token())
    vault.store.set("WORK", token())
    assert vault.conceal(token()) == "[vault:WORK]"


def test_files_from_a_later_release_are_refused(vault):
    vault.folder.ledger.write_text('{"format": 2}')
    with pytest.raises(NewerFormat):
        vault.store.set("A", WORDS)


def test_get_works_in_a_folder_that_cannot_be_written(vault):
    vault.store.set("A", WORDS)
    vault.folder.log.unlink()
    vault.folder.log.mkdir()  # permissions would not stop root
    assert vault.store.get("A") == WORDS


@pytest.mark.parametrize(
    "damage",
    [
        lambda lines: lines[:-1],
        lambda lines: lines[1:],
        lambda lines: [],
        lambda lines: [*lines[:-1], lines[-1].replace(b"cli", b"api")],
        lambda lines: [lines[0].replace(b"cli", b"api"), *lines[1:]],
        lambda lines: [*lines[:-1], lines[-1][:30]],
    ],
    ids=["cut", "beheaded", "emptied", "last edited", "first edited", "torn"],
)
def test_a_damaged_log_fails_the_audit_and_later_writes_do_not_mend_it(vault, damage):
    for alias in "ABC":
        vault.store.set(alias, WORDS)
    assert "chain intact" in vaultmcp("audit").out
    vault.folder.log.write_bytes(b"".join(damage(vault.folder.log.read_bytes().splitlines(True))))
    assert "chain BROKEN" in vaultmcp("audit", status=1).out
    vault.store.set("LATER", WORDS)
    assert "LATER" in vaultmcp("audit", status=1).out


def test_deleting_the_log_with_its_anchor_fails_the_audit_until_a_restart(vault):
    vault.store.set("A", WORDS)
    vault.folder.log.unlink()
    vault.folder.anchor.unlink()
    assert "is missing" in vaultmcp("audit", status=1).err
    vault.store.get("A")
    vaultmcp("audit", status=1)
    assert "RESTART  audit-1.log" in vaultmcp("audit", "--restart").out
    assert b'"get"' in (vault.folder.root / "audit-1.log").read_bytes()


def test_a_damaged_anchor_fails_the_audit_but_not_a_look_up(vault):
    vault.store.set("A", WORDS)
    vault.folder.anchor.write_text("")
    assert vault.store.get("A") == WORDS
    vaultmcp("audit", status=1)


def test_an_entry_written_past_the_anchor_is_accepted(vault):
    vault.store.set("A", WORDS)
    line = vault.folder.log.read_bytes()
    entry = {"action": "get", "chain": hashlib.sha256(line.strip()).hexdigest()}
    vault.folder.log.write_bytes(line + json.dumps(entry).encode() + b"\n")
    vault.store.get("A")
    entries, fault = audit.verify(vault.folder)
    assert (len(entries), fault) == (3, None)


def test_the_keychain_item_is_read_as_every_platform_stored_it():
    master = new_key()
    text = base64.b64encode(master)
    for item in (
        text.decode(),
        f"go-keyring-base64:{base64.b64encode(text).decode()}",
        f"go-keyring-encoded:{text.hex()}",
        text.decode("utf-16-le"),
    ):
        assert keychain.decode_item(item) == master
    with pytest.raises(keychain.NoKeychain):
        keychain.decode_item("something else")


@pytest.mark.parametrize("text", ["{", '{"format": 1, "retired": [{}], "found": []}'])
def test_a_damaged_ledger_keeps_no_value_back_and_frees_no_name(vault, text):
    vault.store.set("DB", WORDS)
    vault.store.set("GONE", "x")
    vault.store.delete("GONE")
    vault.folder.ledger.write_text(text)
    store = SecretStore(vault.folder, vault.master)
    assert store.get("DB") == WORDS
    assert store.admit({"new": "GONE"}, "test")["new"] == "GONE_2"


def test_a_log_that_cannot_be_written_fails_the_audit_but_no_change(real_vault):
    real_vault.folder.log.mkdir()
    assert vaultmcp("set", "db", given=WORDS).out == "  stored  [DB]\n"
    assert "audit.log" in vaultmcp("audit", status=1).err


def test_a_damaged_store_in_keychain_mode_is_not_called_locked(vault, monkeypatch):
    monkeypatch.setattr("fieldvault.guard.store.keychain.read_key", lambda: vault.master)
    vault.folder.values.write_bytes(b"cut")
    assert "tampered store" in vaultmcp("get", "a", status=1).err
