"""Kept history that the release wrote: migrated whole, and mended where it was misread."""

import json
import shutil
from contextlib import closing

import apsw
import pytest

from tests.pipeline.history.helpers import Shell, decoded, find, found, lines
from tests.support import REPOSITORY

FIXTURE = REPOSITORY / "tests" / "fixtures" / "format-1-history"
SHOWN = json.loads((FIXTURE / "shown.json").read_bytes())  # by the release: count, first and last


@pytest.fixture
def old(workspace):
    """The release imported each file of the fixture, and was told to clear `cleared_history`."""
    shutil.copytree(FIXTURE / "files", workspace.folder, dirs_exist_ok=True)
    (workspace.store / "kept").mkdir(parents=True)
    with closing(apsw.Connection(str(workspace.store / "kept" / "history.db"))) as db:
        db.execute((FIXTURE / "kept.sql").read_text(encoding="utf-8"))
        db.execute("UPDATE files SET path = ? || '/' || name", (str(workspace.folder),))
    return Shell(workspace)


def summaries(shell):
    keys = ("occurrence_count", "first_seen", "last_seen")
    return {text: tuple(map(record.get, keys)) for text, record in shell.records().items()}


def test_with_its_files_gone_every_count_and_date_is_as_the_release_showed(old):
    for file in (FIXTURE / "files").iterdir():
        (old.workspace.folder / file.name).unlink()
    old.build()
    assert summaries(old) == {text: tuple(row) for text, row in SHOWN.items()}


def test_what_was_misread_is_mended_and_the_rest_is_untouched(old):
    old.build()
    shown, before = summaries(old), {text: tuple(row) for text, row in SHOWN.items()}
    assert sorted(before.keys() - shown.keys()) == [
        "501  tar xf a.tgz",
        "502  tar tf b.tgz",
        "echo stray\nmake after",
        "git late\ngit undated-one",
        "git late\ngit undated-one\ngit undated-two",
        "kubectl kept\nkubectl joined",
    ]
    assert {text: row[0] for text, row in shown.items() if text not in before} == dict.fromkeys(
        [
            *("tar xf a.tgz", "tar tf b.tgz", "echo stray`", "make after", "git undated-one"),
            *("git undated-two", "kubectl kept", "kubectl joined"),
        ],
        1,
    )
    assert all(shown[text] == row for text, row in before.items() if text in shown)
    stored = decoded(old.workspace.store)
    assert "unlock door" not in stored and "unlock gate" not in stored


def test_undated_history_gets_its_order_back_and_new_lines_count_once(old):
    stray = Shell(old.workspace, "stray_history")
    stray.append(lines("make first"))
    old.build()
    assert found(old.workspace, tool="make")[-4:] == [
        "make first",
        "make last",
        "make after",
        "make trimmed",
    ]
    assert old.counts()["make first"] == 2
    revision = find(old.workspace, "make")["revision"]
    stray.index()
    assert find(old.workspace, "make")["revision"] == revision
