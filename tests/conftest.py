import os
import signal
import sys
from pathlib import Path

import pytest

from tests.support import Workspace

_OURS = (
    "VAULT",
    "WRITEUPS",
    "CLAUDE",
    "ANTHROPIC",
    "XDG_",
    "DBUS_",
    "HISTFILE",
    "ZDOTDIR",
    "VISUAL",
)
# Models are shared between tests, so their cache is located before the home folder moves.
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
# A shell's background job ignores Ctrl-C, and so would the programs that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test has a scratch home, and none of the developer's own settings."""
    folder = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith(_OURS)]:
        monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "WIN_PD_OVERRIDE_LOCAL_APPDATA", "APPDATA"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("VAULT_EMBED", "0")
    # A keychain does not move with the home folder, and an agent would outlive its test.
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.setenv("VAULTMCP_AGENT", "0")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return folder


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    workspace = Workspace(tmp_path)
    monkeypatch.setenv("VAULT_STORE", str(workspace.store))
    return workspace
