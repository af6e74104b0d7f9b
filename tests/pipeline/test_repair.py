"""Nothing is lost, whichever file of a store is damaged, and every error's advice works."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from fieldvault.cli.main import vault_command
from fieldvault.core.errors import CandidateRejected
from fieldvault.pipeline.build import build
from fieldvault.pipeline.sources import history
from fieldvault.pipeline.sources.history.indexing import index_history
from fieldvault.pipeline.store import archive, federation, promotion, retention
from fieldvault.pipeline.store.health import troubles
from fieldvault.schemas.history import file_paths
from fieldvault.schemas.settings import load_settings
from fieldvault.schemas.store import read_json
from fieldvault.serve.failures import USER_ERRORS, explain
from fieldvault.serve.search.hybrid.federation import registered
from fieldvault.serve.snapshot.compare import describe_all
from fieldvault.serve.snapshot.reader import Vault
from tests.pipeline.helpers import commands, fenced, fill, paths
from tests.pipeline.history.helpers import Shell, counts, zsh
from tests.support import REPOSITORY

DAMAGES = {
    "deleted": lambda file: file.unlink(),
    "emptied": lambda file: file.write_bytes(b""),
    "cut": lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size // 2]),
    "scrambled": lambda file: file.write_bytes(_scrambled(file.read_bytes())),
}
RUNS = {"dig kiln.example": 2, "make glaze": 1}


def _scrambled(data):
    """JSON of another shape; or the first page whole, and noise after it."""
    return b"[1]" if data[:1] in b"[{" else data[:4096] + b"\xa5" * len(data[4096:])


def follow(advice):
    """Run the first command in an error's advice."""
    words = shlex.split(re.search(r"`vault ([^`]*)`", advice)[1])
    done = CliRunner().invoke(vault_command, words, catch_exceptions=False)
    assert done.exit_code == 0, done.output


@pytest.fixture
def lived_in(workspace, tmp_path):
    """Its only copies of some history and of one note are kept data."""
    (tmp_path / "disk").mkdir()
    (tmp_path / "disk" / "far.md").write_text(fenced("dig far.example"))
    workspace.write("a.md", fenced("echo one"))
    build(workspace.settings, folders=[workspace.notes, tmp_path / "disk"])
    shutil.rmtree(tmp_path / "disk")
    shell = Shell(workspace)
    shell.index(zsh((0, "dig kiln.example"), (1, "make glaze"), (2, "dig kiln.example")))
    shell.write("")
    workspace.build()
    return workspace


def assert_whole(settings):
    assert (paths(Vault(settings)), counts(settings)) == (["a.md", "far.md"], RUNS)


def files_of(store):
    current = store.snapshots / store.current()
    folders = (store.root, store.state, store.kept, current, store.cache / "parsed")
    return [file for folder in folders for file in sorted(folder.iterdir()) if file.is_file()]


@pytest.mark.parametrize("damage", DAMAGES)
def test_each_file_damaged_in_turn_is_named_and_mended(lived_in, tmp_path, damage):
    settings = lived_in.settings
    store = settings.store
    retention.set_pinned(store, store.current(), True)
    archive.export(store.snapshots / store.current(), tmp_path / "export")
    federation.add(settings, "copy", tmp_path / "export")
    backup = shutil.copytree(store.root, tmp_path / "backup")
    files = files_of(store)
    history_paths = read_json(file_paths(store), {})
    assert len(files) >= 14 and history_paths
    for file in files:
        shutil.rmtree(store.root)
        shutil.copytree(backup, store.root)
        DAMAGES[damage](file)
        try:
            assert_whole(settings), describe_all(store), registered(store), store.sources()
        except USER_ERRORS as error:
            assert file.name in explain(error) or damage == "scrambled"
            follow(explain(error))
        else:
            build(settings)
        assert_whole(settings)
        assert archive.verify(store.snapshots / store.current()) == []
        assert [trouble.topic for trouble in troubles(settings) if trouble.topic != "missing"] == []
        assert str(lived_in.notes) in [source.path for source in store.sources()]
        assert read_json(file_paths(store), {}) == history_paths, file  # a restore needs them
        assert damage == "deleted" or (store.pins() and [*registered(store)] == ["copy"])
        if file.parent == store.kept:  # only now is it seen that kept data itself is whole
            build(settings, rebuild=True)
            assert_whole(settings)


def test_an_errors_advice_names_the_store_that_a_flag_chose(lived_in, tmp_path, monkeypatch):
    (lived_in.store / "current.json").write_text("{")
    elsewhere = {"VAULT_STORE": str(tmp_path / "other")}
    done = lived_in.run("--store", lived_in.store, "find", "dig", status=1, env=elsewhere)
    assert "current.json is damaged" in done.stderr
    monkeypatch.delenv("VAULT_STORE")
    follow(done.stderr)
    assert_whole(lived_in.settings)


def test_restoring_is_said_and_comes_before_a_new_import(lived_in, capsys):
    (lived_in.store / "kept" / "history.db").write_bytes(b"not a database" * 400)
    (damaged, *_) = troubles(lived_in.settings)
    assert (damaged.topic, "history.db" in damaged.message) == ("damaged", True)
    Shell(lived_in, "other").index(zsh((9, "make tea")))
    assert re.search(r"history\.db was .* restored from snapshot \d", capsys.readouterr().err)
    assert counts(lived_in.settings) == RUNS | {"make tea": 1}
    lived_in.run("history", "clear", "--confirm")
    assert not [*lived_in.store.glob("candidates/*")]


def test_a_restore_that_is_killed_starts_over(lived_in, monkeypatch):
    def die_before_the_end(settings, snapshot):
        real(settings, snapshot)
        raise KeyboardInterrupt

    real = history.restore
    (lived_in.store / "kept" / "history.db").unlink()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(history, "restore", die_before_the_end)
        lived_in.build()
    assert "restored" in lived_in.build().report["repairs"][0]
    assert_whole(lived_in.settings)


def test_what_was_removed_on_purpose_is_not_restored(lived_in, tmp_path):
    lived_in.run("sources", "remove", tmp_path / "disk")
    Shell(lived_in).clear()
    shutil.rmtree(lived_in.store / "kept")
    lived_in.build(rebuild=True)
    assert (paths(lived_in.vault), counts(lived_in.settings)) == (["a.md"], {})


def test_after_a_rollback_kept_data_comes_from_the_newest_snapshot(lived_in):
    store = lived_in.settings.store
    promotion.roll_back(store, store.snapshot_names()[0])
    shutil.rmtree(store.kept)
    lived_in.build()
    assert_whole(lived_in.settings)


def test_collecting_the_newest_snapshot_first_restores_what_only_it_holds(lived_in):
    store = lived_in.settings.store
    promotion.roll_back(store, store.snapshot_names()[0])
    shutil.rmtree(store.kept)
    follow("`vault snapshot gc --keep 1`")
    lived_in.build()
    assert_whole(lived_in.settings)


def test_a_format_1_store_gets_its_kept_data_back(workspace):
    shutil.copytree(REPOSITORY / "tests/fixtures/format-1", workspace.store)
    shutil.rmtree(workspace.store / "kept")
    build(workspace.settings)
    assert paths(workspace.vault) == ["backup.md", "scan.md"]
    assert [*counts(workspace.settings).values()] == [2]


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_kept_data_outside_a_store_follows_it(workspace, tmp_path, move):
    workspace.write("a.md", "A note.")
    here = load_settings(vault=str(workspace.notes))
    (tmp_path / "history").write_text(zsh((0, "make glaze")))
    index_history(here, str(tmp_path / "history"))
    (tmp_path / "history").write_text("")
    move(workspace.notes, tmp_path / "renamed")
    there = load_settings(vault=str(tmp_path / "renamed"))
    assert "repairs" not in build(there).report
    shutil.rmtree(there.store.root)  # as `git clean` would
    build(there)
    assert counts(there) == {"make glaze": 1}
    assert here.store.kept_outside.exists() == (move is shutil.copytree)


def test_an_import_serves_again_after_its_pointer_is_deleted(lived_in, tmp_path):
    archive.export(lived_in.vault.snapshot().folder, tmp_path / "export")
    other = load_settings(store=str(tmp_path / "other"))
    archive.import_snapshot(other, tmp_path / "export")
    other.store.pointer.unlink()
    build(other)
    assert_whole(other)


def test_a_build_that_waits_for_promotion_is_not_taken_for_a_lost_pointer(workspace):
    workspace.write("a.md", "Text.")
    workspace.build(promote=False)
    workspace.build(promote=False)
    assert workspace.settings.store.current() is None


def test_an_empty_mount_point_keeps_its_notes_until_they_return(workspace, tmp_path):
    fill(workspace, 12)
    workspace.build()
    workspace.notes.rename(tmp_path / "disk")
    workspace.notes.mkdir()
    for _ in ("unmounted", "still"):
        assert workspace.build().report["unavailable"] == 12
    assert [trouble.topic for trouble in troubles(workspace.settings)] == ["missing"]
    workspace.write("stray.md", "Saved while the disk was away.")
    with pytest.raises(CandidateRejected, match="1 notes, down from 12"):
        workspace.build()
    shutil.copytree(tmp_path / "disk", workspace.notes, dirs_exist_ok=True)
    assert (workspace.build().report["unavailable"], len(paths(workspace.vault))) == (0, 13)


def test_troubles_tell_what_any_program_did_with_advice_for_this_store(workspace, monkeypatch):
    def topics():
        return [trouble.topic for trouble in troubles(workspace.settings)]

    monkeypatch.delenv("VAULT_STORE")
    assert topics() == ["empty"]
    fill(workspace, 14)
    workspace.build()
    assert topics() == []
    workspace.write("new.md", fenced("echo new"))
    workspace.write("binary.md", "no mark".encode("utf-16-le"))
    assert topics() == ["stale"]
    follow(troubles(workspace.settings)[0].advice)
    assert (topics(), commands(workspace.vault, "new")) == (["skipped"], ["echo new"])
    store = workspace.settings.store
    promotion.roll_back(store, promotion.previous(store))
    assert topics() == ["held"]
    follow(troubles(workspace.settings)[0].advice)
    texts = {file: file.read_text() for file in workspace.notes.glob("folder*/*")}
    for file in texts:
        file.write_text("")
    with pytest.raises(CandidateRejected):
        workspace.build()
    rejected, _ = troubles(workspace.settings)
    assert (rejected.topic, rejected.snapshot) == ("rejected", *store.rejected_names())
    assert "have become empty" in rejected.message and rejected.is_fault
    for file, text in texts.items():
        file.write_text(text)
    workspace.build()
    assert topics() == ["skipped"]


def test_command_vaults_quick_start_makes_one_store(workspace, home, monkeypatch):
    monkeypatch.delenv("VAULT_STORE")
    database = "~/.local/share/command-vault/vault.db"
    assert load_settings(db=database).store == load_settings().store
    beside = Path(f"{home}{database[1:]}.fieldvault")
    workspace.write("a.md", "Text.")
    build(load_settings(store=str(beside)), folders=[workspace.notes])
    assert load_settings(db=database).store.root == load_settings().store.root == beside
    usual = home / ".local/share/fieldvault/store"
    build(load_settings(store=str(usual)), folders=[workspace.notes])
    assert (load_settings(db=database).store.root, load_settings().store.root) == (beside, usual)
