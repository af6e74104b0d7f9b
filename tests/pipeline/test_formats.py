"""Stores written by earlier releases. A fixture never changes: add one for each format."""

import shutil

import apsw
import pytest

from fieldvault.core.errors import NewerFormat
from fieldvault.pipeline.build import build
from fieldvault.pipeline.store import archive
from fieldvault.schemas.store import FORMAT
from fieldvault.serve.tools.history import OPERATIONS as HISTORY_OPERATIONS
from tests.pipeline.helpers import call, commands, paths
from tests.support import REPOSITORY

FIXTURES = REPOSITORY / "tests" / "fixtures"
(SEARCH_HISTORY,) = (op for op in HISTORY_OPERATIONS if op.tool.name == "search_history")


@pytest.fixture(params=[1])
def released(request, workspace):
    """Its sources are gone: one since before its last build, and the other since."""
    shutil.copytree(FIXTURES / f"format-{request.param}", workspace.store)
    return workspace


def assert_whole(vault):
    assert paths(vault) == ["backup.md", "scan.md"]
    assert sorted(commands(vault)) == ["nmap -sC 192.0.2.7", "rsync -a photos/ backup/"]
    (hit,) = call(vault, "search_knowledge", query="nightly")["results"]
    assert (
        "Copy the photos nightly"
        in call(vault, "read_context", reference=hit["reference"])["content"]
    )
    (run,) = SEARCH_HISTORY(vault, {"query": "dig"})["results"]
    assert (run["occurrence_count"], run["last_seen"]) == (2, "2023-11-14T22:15:00+00:00")


def test_a_released_store_opens_and_verifies(released):
    assert_whole(released.vault)
    assert archive.verify(released.vault.snapshot().folder) == []


def test_a_released_store_migrates_without_its_sources(released):
    before = released.settings.store.current()
    assert released.json("migrate")["format"] == FORMAT
    assert released.settings.store.current() != before
    assert_whole(released.vault)


def test_a_released_store_rebuilds_from_what_it_kept(released):
    assert build(released.settings, rebuild=True).report["unavailable"] == 2
    assert_whole(released.vault)


@pytest.mark.parametrize("file", ["history.db", "documents.db"])
def test_kept_data_of_a_newer_format_is_refused_untouched(released, file):
    kept = released.store / "kept" / file
    apsw.Connection(str(kept)).pragma("user_version", 99)
    before = kept.read_bytes()
    with pytest.raises(NewerFormat):
        build(released.settings)
    assert kept.read_bytes() == before
