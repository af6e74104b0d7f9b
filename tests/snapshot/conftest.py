"""Tests of a snapshot's content. `make` runs them on each candidate, as its gate's test command."""

from pathlib import Path

import pytest

from fieldvault.schemas.settings import load_settings
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault
from tests.support import REPOSITORY


def pytest_addoption(parser):
    parser.addoption(
        "--candidate", type=Path, help="a snapshot's database; else examples/ is built"
    )


@pytest.fixture
def vault(request, tmp_path):
    settings = load_settings(store=str(tmp_path))
    if database := request.config.getoption("--candidate", None):
        return Vault(settings, Snapshot(database.absolute().parent))
    from fieldvault.pipeline.build import build

    build(settings, folders=[REPOSITORY / "examples"])
    return Vault(settings)
