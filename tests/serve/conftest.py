import sys
from typing import NamedTuple

import pytest

from fieldvault.cli.main import main
from tests.serve.library import HISTORY, NOTES, asker
from tests.support import Workspace


@pytest.fixture(scope="session")
def built_library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    workspace = Workspace(folder)
    for path, text in NOTES.items():
        workspace.write(path, text)
    (folder / "zsh_history").write_text(HISTORY)
    with pytest.MonkeyPatch.context() as patch:
        for name in ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
            patch.setenv(name, str(folder))
        patch.delenv("VAULT_CONFIG", raising=False)
        patch.setenv("VAULT_EMBED", "0")
        workspace.build()
        workspace.run("history", "index", folder / "zsh_history")
    return workspace


@pytest.fixture
def library(built_library, monkeypatch):
    """Shared between tests, so none may change it."""
    monkeypatch.setenv("VAULT_STORE", str(built_library.store))
    return built_library


@pytest.fixture
def ask(library):
    return asker(library)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def vault(capsys, monkeypatch):
    """`vault ARGUMENTS` in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["vault", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        outcome = Outcome(exit_.value.code, *capsys.readouterr())
        assert "this is a bug" not in outcome.err
        return outcome

    return run
