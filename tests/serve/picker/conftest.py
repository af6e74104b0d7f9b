import sys

import pytest

from fieldvault.cli.main import main
from tests.in_process import runner


@pytest.fixture(autouse=True)
def scratch_folder(home, tmp_path, monkeypatch):
    """Settings are looked for in the working folder, and clients on the PATH."""
    project = tmp_path / "project"
    project.mkdir()
    monkeypatch.chdir(project)
    for name in ("CODEX_HOME", "FIELDVAULT_KEY", "VISUAL", "EDITOR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def bare_path(tmp_path, monkeypatch):
    """A PATH with our programs, and whatever a test puts in this folder."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}:{sys.prefix}/bin")
    return folder


@pytest.fixture
def vault(monkeypatch, capsys):
    """Runs `vault` in this process, and gives what it printed."""
    monkeypatch.setattr("click.core._detect_program_name", lambda: "vault")
    return runner(main, "vault", monkeypatch, capsys)
