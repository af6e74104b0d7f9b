import base64

from fieldvault.guard.redact.stored import StoredValues
from tests.guard.secrets.support import WORDS, token


def test_stored_values_are_hidden_and_nothing_is_written(real_vault):
    real_vault.store.set("DB", WORDS)
    files = {file: file.read_bytes() for file in real_vault.folder.root.iterdir()}
    stored, encoded = StoredValues(), base64.b64encode(WORDS.encode()).decode()
    assert not stored.locked
    hidden = stored.hide(f"{WORDS}, {encoded}, {token()}")
    assert hidden == f"[vault:DB], [vault:DB_BASE64], {token()}"
    assert {file: file.read_bytes() for file in real_vault.folder.root.iterdir()} == files


def test_a_locked_store_says_so_and_its_version_still_follows_its_values(vault):
    before = StoredValues().version
    vault.store.set("DB", WORDS)
    stored = StoredValues()
    assert "vault is locked" in stored.locked
    assert stored.hide(WORDS) == WORDS
    assert before != stored.version == StoredValues().version


def test_no_store_is_not_a_locked_one():
    stored = StoredValues()
    assert (stored.locked, stored.version, stored.hide(WORDS)) == ("", "", WORDS)
