"""Keychain mode, against GNOME Keyring on a bus of the test's own."""

import base64
import json
import shutil
import subprocess
import tempfile
import time
from contextlib import closing, suppress

import pytest

from fieldvault.guard.store.folder import Folder
from tests.guard.secrets.support import WORDS, OpenVault, after, launch

_BUS = """<busconfig><type>session</type><listen>unix:path={}/bus</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
</policy></busconfig>"""


@pytest.fixture
def collection(home, monkeypatch):
    if missing := [p for p in ("dbus-daemon", "gnome-keyring-daemon") if not shutil.which(p)]:
        pytest.skip(f"no real Secret Service: {' and '.join(missing)} not installed")
    secretstorage = pytest.importorskip("secretstorage")
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    daemons = []
    with tempfile.TemporaryDirectory() as runtime:  # short, for the sake of its sockets
        try:
            (home / "bus.conf").write_text(_BUS.format(runtime))
            bus = ["dbus-daemon", f"--config-file={home / 'bus.conf'}", "--print-address"]
            daemons.append(subprocess.Popen(bus, **quiet))
            address = daemons[0].stdout.readline().decode().strip()
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address)
            monkeypatch.setenv("XDG_RUNTIME_DIR", runtime)
            monkeypatch.delenv("GNOME_KEYRING_CONTROL", raising=False)
            monkeypatch.delenv("PYTHON_KEYRING_BACKEND")
            keyring = ["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"]
            daemons.append(subprocess.Popen(keyring, stdin=subprocess.PIPE, **quiet))
            with daemons[1].stdin as login:
                login.write(b"made-up login")
            with closing(secretstorage.dbus_init()) as connection:
                yield _once_it_answers(secretstorage, connection)
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()
                daemon.stdout.close()


def _once_it_answers(secretstorage, connection):
    for _ in range(600):
        with suppress(secretstorage.SecretStorageException):
            return secretstorage.Collection(connection, "/org/freedesktop/secrets/collection/login")
        time.sleep(0.05)
    pytest.fail("gnome-keyring-daemon did not start")


def make_another_collection_the_default(connection):
    from secretstorage.util import SERVICE_IFACE, SS_PATH, DBusAddressWrapper

    service = DBusAddressWrapper(SS_PATH, SERVICE_IFACE, connection)
    service.call("SetAlias", "so", "default", f"{SS_PATH}/collection/session")


def test_the_key_lives_in_the_keychain_and_lock_can_be_undone(collection, with_agent):
    launch("set", "db", given=WORDS)
    assert not Folder.current().wrapped_key.exists()
    (item,) = collection.search_items({"service": "vaultmcp", "username": "master"})
    stored = item.get_secret()
    assert len(base64.b64decode(stored)) == 32
    assert "[vault:DB]" in launch("hook", given=after("Bash", WORDS)).out

    launch("lock")
    assert "vault is locked" in launch("get", "DB", status=1).err
    assert item.get_secret() == stored
    assert launch("unlock").out == "  vault unlocked\n"
    assert launch("get", "DB").out == WORDS


def test_an_item_as_vaultmcp_wrote_it_opens_its_store_and_a_new_folder_shares_it(
    collection, home, monkeypatch
):
    old = OpenVault()
    old.store.set("DB", WORDS)
    text = base64.b64encode(old.master)
    collection.create_item("old", {"service": "vaultmcp", "username": "master"}, text)
    make_another_collection_the_default(collection.connection)
    reply = json.loads(launch("hook", given=after("Bash", WORDS)).out)
    assert reply["hookSpecificOutput"]["updatedToolOutput"] == "[vault:DB]"

    monkeypatch.setenv("VAULTMCP_DIR", str(home / "second"))
    launch("set", "other", given=WORDS)
    assert [item.get_secret() for item in collection.get_all_items()] == [text]
    assert launch("unlock").out == "  already unlocked\n"
