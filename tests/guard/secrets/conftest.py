import os
from functools import cache

import pytest

from fieldvault.guard.agent import control
from fieldvault.guard.store import sealing
from fieldvault.guard.store.folder import Folder
from tests.guard.secrets.support import PASSPHRASE, OpenVault

_derive_once = cache(sealing._derive)  # Argon2 is slow on purpose, and pure


@pytest.fixture(autouse=True)
def project(home, monkeypatch):
    """A scratch project. An agent that a test starts is stopped."""
    folder = home / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sealing, "_derive", _derive_once)
    yield folder
    for socket in home.rglob("agent.sock"):
        control.stop(Folder(socket.parent))


@pytest.fixture
def with_agent(monkeypatch):
    if os.name == "nt":
        pytest.skip("the agent needs Unix sockets")
    monkeypatch.delenv("VAULTMCP_AGENT")


@pytest.fixture
def passphrase(monkeypatch):
    monkeypatch.setenv("VAULTMCP_KEY", PASSPHRASE)


@pytest.fixture
def vault():
    return OpenVault()


@pytest.fixture
def real_vault(passphrase):
    """One that other processes can open too."""
    return OpenVault.with_passphrase()
