import itertools
import json
import os
import re
import shutil
import stat
import subprocess
import sys
import time

import pytest

from fieldvault.core.errors import BadInput
from fieldvault.pipeline import operations
from fieldvault.pipeline.build import build
from fieldvault.pipeline.dag import tasks
from fieldvault.pipeline.parse import batch
from fieldvault.pipeline.store import promotion
from fieldvault.schemas.settings import load_settings
from fieldvault.serve.snapshot.reader import Vault
from tests.pipeline.helpers import call, commands, fenced, fill, paths

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX files")


def test_a_folder_is_remembered_and_only_changes_are_parsed(workspace):
    fill(workspace, 5)
    assert workspace.json("index", workspace.notes)["files_processed"] == 5
    workspace.write("new.md", fenced("tar xf a.tgz"))
    report = build(workspace.settings).report
    assert (report["files_processed"], report["commands_extracted"]) == (1, 1)
    assert commands(workspace.vault, "tar") == ["tar xf a.tgz"]


def test_an_unchanged_vault_builds_nothing_and_loads_nothing_heavy(workspace):
    fill(workspace, 3)
    first = workspace.build()
    time.sleep(2.1)  # until the files' times can be trusted
    assert workspace.build().snapshot == first.snapshot
    done = workspace.run("index", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert json.loads(done.stdout)["built"] is False
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "apsw" in imported
    assert not imported & {"luigi", "pyarrow", "jsonschema", "numpy", "filelock", "re2", "yaml"}


def test_a_bare_index_acts_as_one_with_options(workspace):
    def outcomes(status):
        runs = [workspace.run("index", *flags, status=status) for flags in ((), ("--add",))]
        return {(re.sub(r'"duration_seconds.*', "", done.stdout), done.stderr) for done in runs}

    [(_, complaint)] = outcomes(status=1)
    assert complaint.startswith("Error: No folder to index.")
    fill(workspace, 3)
    workspace.build()
    [(_, summary)] = outcomes(status=0)
    assert summary.startswith("Nothing changed.")
    workspace.write("new.md", fenced("tar xf a.tgz"))
    assert json.loads(workspace.run("index").stdout)["commands_extracted"] == 1


def test_an_edit_that_keeps_size_and_time_is_seen(workspace):
    file = workspace.write("a.md", fenced("echo one"))
    workspace.build()
    before = file.stat()
    workspace.write("a.md", fenced("echo two"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    workspace.build()
    assert commands(workspace.vault) == ["echo two"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: b"\xfe\xff" + text.encode("utf-16-be"),
    ],
    ids=["crlf", "cr", "bom", "utf-16", "utf-16-be"],
)
def test_a_note_reads_alike_however_it_was_saved(workspace, save):
    text = "---\ntags: [sqli]\n---\n# Café\n\nScan it:\n\n```\n$ nmap -sC \\\n  host\nopen\n```\n"

    def seen():
        workspace.build()
        snapshot = workspace.vault.snapshot()
        page = call(workspace.vault, "search_commands", query="nmap", tags=["sqli"])
        return page["results"], snapshot.text(snapshot.db.execute("SELECT row FROM documents").get)

    workspace.write("a.md", text)
    clean = seen()
    workspace.write("a.md", save(text))
    assert len(clean[0]) == 1
    assert seen() == clean


@posix
def test_bad_files_are_named_with_their_cause_and_the_rest_is_indexed(workspace):
    workspace.configure("[index]\nmax_file_bytes = 1000\nignore = ['drafts/', '*.tmp.md']\n")
    workspace.write("good.md", fenced("uptime -p"))
    workspace.write("folder.md/inner.md", "In a folder that is named like a note.")
    workspace.write("latin.md", "Line one\ncafé".encode("cp1252"))
    workspace.write("huge.md", "x" * 1001)
    workspace.write("binary.md", "no mark".encode("utf-16-le"))
    for left_out in (".trash/old.md", "drafts/a.md", "b.tmp.md", "other.txt"):
        workspace.write(left_out, "Left out.")
    (workspace.notes / "dangling.md").symlink_to("nowhere.md")
    os.mkfifo(workspace.notes / "pipe.md")
    for _ in ("built", "unchanged"):
        report = workspace.build().report
        errors = dict(
            error.removeprefix(f"{workspace.notes}/").split(": ", 1) for error in report["errors"]
        )
        assert errors.keys() == {"huge.md", "binary.md", "dangling.md", "pipe.md"}
        assert "limit of 1,000" in errors["huge.md"]
        assert "byte-order mark" in errors["binary.md"]
        assert "dangling" in errors["dangling.md"]
        assert "latin.md: line 2 is not valid UTF-8" in report["warnings"][0]
    assert paths(workspace.vault) == ["folder.md/inner.md", "good.md", "latin.md"]


def test_a_note_that_breaks_the_parser_costs_only_itself(workspace, monkeypatch):
    real = batch.parse_document
    monkeypatch.setattr(
        batch, "parse_document", lambda path, *a: real(path, *a) if path != "b.md" else 1 / 0
    )
    workspace.write("a.md", "Fine.")
    workspace.write("b.md", "Not fine.")
    assert "b.md: cannot be parsed" in workspace.build().report["errors"][0]
    assert paths(workspace.vault) == ["a.md"]


def test_a_file_edited_during_the_build_is_indexed_as_it_ends_up(workspace, monkeypatch):
    workspace.write("a.md", fenced("echo old"))

    def edit_then_parse(*arguments):
        workspace.write("a.md", fenced("echo new"))
        batch.parse_batch(*arguments)

    monkeypatch.setattr(tasks, "parse_batch", edit_then_parse)
    workspace.build()
    assert commands(workspace.vault) == ["echo new"]


@posix
def test_linked_folders_are_skipped_until_opted_in_and_then_indexed_once(workspace, tmp_path):
    workspace.write("own.md", "Ours.")
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "theirs.md").write_text("Theirs.")
    for name, target in {
        "team": tmp_path / "outside",
        "twin": tmp_path / "outside",
        "loop": ".",
    }.items():
        (workspace.notes / name).symlink_to(target)
    assert len(workspace.build().report["skipped"]) == 3
    assert paths(workspace.vault) == ["own.md"]
    workspace.configure("[index]\nfollow_symlinks = true\n")
    workspace.build()
    assert paths(workspace.vault) == ["own.md", "team/theirs.md"]


def test_a_deleted_file_goes_but_a_missing_root_is_kept_until_removed(workspace, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    (disk / "far.md").write_text(fenced("dig far.example"))
    gone = workspace.write("gone.md", fenced("echo gone"))
    build(workspace.settings, folders=[disk, workspace.notes])
    gone.unlink()
    disk.rename(tmp_path / "unplugged")
    for options in ({}, {"rebuild": True}):
        assert workspace.build(**options).report["unavailable"] == 1
        (hit,) = call(workspace.vault, "search_commands")["results"]
        context = call(workspace.vault, "read_context", reference=hit["reference"])
        assert (hit["raw_command"], context["source_status"]) == ("dig far.example", "unavailable")
    listed = {row["path"]: row for row in workspace.json("sources", "list")}
    assert (listed[str(disk)]["available"], listed[str(disk)]["documents"]) == (False, 1)
    workspace.run("sources", "remove", disk)
    assert paths(workspace.vault) == []


def test_a_root_that_returns_or_moves_is_not_indexed_twice(workspace, tmp_path):
    workspace.write("a.md", fenced("echo one"))
    workspace.build()
    moved = workspace.notes.rename(tmp_path / "moved")
    build(workspace.settings)
    build(workspace.settings, folders=[moved])
    (moved / "a.md").write_text(fenced("echo two"))
    build(workspace.settings)
    assert commands(workspace.vault) == ["echo two"]


def test_kept_documents_of_a_store_that_git_ignores_outlive_the_store(workspace, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / ".gitignore").write_text("store/\n")
    workspace.write("a.md", fenced("echo kept"))
    workspace.build()
    shutil.rmtree(workspace.notes)
    build(workspace.settings)
    shutil.rmtree(workspace.store)
    build(workspace.settings)
    assert commands(workspace.vault) == ["echo kept"]


def test_two_roots_may_hold_the_same_path(workspace, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "README.md").write_text(fenced("make all") + "Other.")
    workspace.write("README.md", fenced("make all"))
    build(workspace.settings, folders=[workspace.notes, tmp_path / "other"])
    hits = call(workspace.vault, "search_commands", query="make")["results"]
    contexts = [call(workspace.vault, "read_context", reference=hit["reference"]) for hit in hits]
    assert sorted("Other." in context["content"] for context in contexts) == [False, True]
    assert {context["source_status"] for context in contexts} == {"current"}


def test_naming_a_subfolder_of_a_source_changes_nothing(workspace):
    fill(workspace, 3)
    first = workspace.build()
    assert (
        build(workspace.settings, folders=[workspace.notes / "folder1"]).snapshot == first.snapshot
    )


def test_source_variables_set_the_type_and_replace_what_they_named_before(
    workspace, tmp_path, monkeypatch
):
    for name in ("one/sherlocks", "two/challenges"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "case.md").write_text(fenced(f"echo {name}"))
    monkeypatch.setenv("WRITEUPS_SHERLOCKS", str(tmp_path / "one/sherlocks"))
    monkeypatch.setenv("WRITEUPS_BOXES", str(tmp_path / "absent"))
    build(workspace.settings)
    assert call(workspace.vault, "vault_stats")["writeups"]["sherlocks"] == 1
    monkeypatch.setenv("WRITEUPS_SHERLOCKS", str(tmp_path / "two/challenges"))
    build(workspace.settings)
    stats = call(workspace.vault, "vault_stats")["writeups"]
    assert (stats["total"], stats["challenges"]) == (1, 1)


def test_a_source_can_opt_out_of_redaction(workspace):
    command = "sshpass -p " + "Hunter" + "2-lab ssh box"
    workspace.write("a.md", fenced(command))
    workspace.build()
    assert commands(workspace.vault) == ["sshpass -p {REDACTED} ssh box"]
    workspace.configure(f"[[sources]]\npath = '{workspace.notes}'\nredact = false\n")
    workspace.build()
    assert commands(workspace.vault) == [command]


def test_the_store_goes_beside_the_db_path_or_inside_a_notes_folder(workspace, tmp_path):
    workspace.write("README.md", "Not a note.")
    workspace.write("a.md", "A note.")
    build(load_settings(db=str(tmp_path / "old" / "vault.db")), folders=[workspace.notes])
    assert os.listdir(tmp_path / "old") == ["vault.db.fieldvault"]
    settings = load_settings(vault=str(workspace.notes))
    build(settings)
    assert paths(Vault(settings)) == ["a.md"]
    assert (workspace.notes / ".vault-cache" / ".gitignore").read_text() == "*\n"


@posix
def test_everything_in_the_store_is_private(workspace):
    fill(workspace, 2)
    workspace.build()
    modes = {
        (path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in workspace.store.rglob("*")
    }
    assert modes == {(True, 0o700), (False, 0o600)}


def test_a_damaged_intermediate_is_made_again(workspace):
    fill(workspace, 3)
    workspace.build()
    (parquet,) = (workspace.store / "cache" / "parsed").iterdir()
    parquet.write_bytes(parquet.read_bytes()[:-20])
    shutil.rmtree(workspace.store / "snapshots")
    assert workspace.build().report["files_processed"] == 3


def test_no_source_and_a_bad_folder_are_clear_errors(workspace):
    assert "vault index DIR" in workspace.run("index", status=1).stderr
    with pytest.raises(BadInput, match="does not exist"):
        build(workspace.settings, folders=[workspace.notes / "absent"])


@pytest.mark.parametrize(
    ("toml", "complaint"),
    [
        ("[index]\nignor = []", "Did you mean `index.ignore`"),
        ("store = 3", "string"),
        ("[", "config.toml"),
    ],
)
def test_a_mistake_in_the_settings_is_named(workspace, toml, complaint):
    workspace.configure(toml)
    with pytest.raises(BadInput, match=complaint):
        load_settings()


def test_luigi_settings_in_the_working_folder_are_not_read(workspace, tmp_path):
    fill(workspace, 1)
    (tmp_path / "client.cfg").write_text("remote vpn.example 1194\n")
    (tmp_path / "luigi.cfg").write_text("[worker]\ntask_limit = 1\n")
    assert workspace.json("index", workspace.notes, cwd=tmp_path)["promoted"]


def test_workers_need_no_fork(workspace):
    fill(workspace, 4)
    script = (
        "import multiprocessing; multiprocessing.set_start_method('spawn')\n"
        "from fieldvault.pipeline.dag import plan; plan._BATCH_BYTES = 4000\n"
        "from fieldvault.cli.main import main; main()"
    )
    arguments = ["index", "--workers", "2", workspace.notes]
    subprocess.run([sys.executable, "-c", script, *arguments], check=True, capture_output=True)
    assert len(paths(workspace.vault)) == 4


def test_folders_and_a_type_stand_in_for_the_other_variables(workspace, tmp_path, monkeypatch):
    for name in ("boxes", "challenges"):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.md").write_text("Text.")
        monkeypatch.setenv(f"WRITEUPS_{name.upper()}", str(tmp_path / name))
    workspace.write("given.md", "Text.")
    workspace.build()
    assert paths(workspace.vault) == ["given.md"]
    workspace.run("index", "--type", "box")
    assert paths(workspace.vault) == ["boxes.md", "given.md"]
    build(workspace.settings)
    assert paths(workspace.vault) == ["boxes.md", "challenges.md", "given.md"]


def test_an_assistant_is_told_of_a_root_that_was_never_there(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("WRITEUPS", str(workspace.notes))
    monkeypatch.setenv("WRITEUPS_BOXES", str(tmp_path / "absent"))
    with pytest.raises(BadInput, match="WRITEUPS_BOXES names"):
        operations.OPERATIONS[0](workspace.vault, {})


def test_a_source_is_remembered_by_the_time_that_it_is_served(workspace, monkeypatch):
    workspace.write("a.md", "Text.")
    real = promotion.promote

    def promote_and_die(*arguments, **options):
        real(*arguments, **options)
        raise KeyboardInterrupt

    monkeypatch.setattr(promotion, "promote", promote_and_die)
    with pytest.raises(KeyboardInterrupt):
        workspace.build()
    assert workspace.vault.snapshot().locate("a.md", "") == workspace.notes / "a.md"


@pytest.mark.skipif(sys.platform != "linux", reason="needs names that are not UTF-8")
def test_a_name_that_is_not_text_is_reported_as_text(workspace):
    workspace.write(os.fsdecode(b"caf\xe9.md"), "Text.")
    (error,) = workspace.build().report["errors"]
    assert error.endswith("caf\\xe9.md: its name is not valid UTF-8")


def test_luigis_own_variables_do_not_break_a_build(workspace):
    fill(workspace, 1)
    assert workspace.json("index", workspace.notes, env={"LUIGI_CONFIG_PARSER": "toml"})["promoted"]


@pytest.mark.parametrize("mode", ["a", "w"])
def test_a_file_that_never_stops_changing_blocks_no_other(workspace, monkeypatch, mode):
    log = workspace.write("log.md", fenced("echo 0"))
    workspace.build()
    ticks = itertools.count(1)

    def tick(*to_parse):
        with log.open(mode) as stream:
            stream.write(fenced(f"echo {next(ticks)}"))
        return to_parse and batch.parse_batch(*to_parse)

    tick()
    monkeypatch.setattr(tasks, "parse_batch", tick)
    workspace.write("other.md", fenced("uptime -p"))
    report = workspace.build().report
    if mode == "a":  # what it held when it was scanned is still its start
        assert (sorted(commands(workspace.vault)), report["errors"]) == (
            ["echo 0", "echo 1", "uptime -p"],
            [],
        )
    else:
        assert sorted(commands(workspace.vault)) == ["echo 0", "uptime -p"]
        assert "log.md: it keeps changing" in report["errors"][0]
    monkeypatch.setattr(tasks, "parse_batch", batch.parse_batch)
    workspace.build()
    assert f"echo {next(ticks) - 1}" in commands(workspace.vault)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on memory")
def test_a_note_that_exhausts_memory_costs_only_itself(workspace):
    import resource

    workspace.write("good.md", "Fine.")
    workspace.write("long.md", "Plain words on a line.\n\n" * 90_000)
    workspace.write("deep.md", ">" * 19_000_000)
    cap = lambda: resource.setrlimit(resource.RLIMIT_AS, (2_000_000_000,) * 2)  # noqa: E731
    (error,) = workspace.json("index", workspace.notes, preexec_fn=cap)["errors"]
    assert "deep.md: " in error
    assert paths(workspace.vault) == ["good.md", "long.md"]


def test_a_note_with_a_tag_in_each_section_takes_space_in_proportion(workspace):
    def size(sections):
        text = "".join(f"## Ticket {n}\n\nFixed #ticket-{n} today.\n\n" for n in range(sections))
        workspace.write("tickets.md", text)
        return workspace.build(rebuild=True).manifest["database_bytes"]

    assert 4 * size(500) > size(2000)
    (hit, *_) = call(workspace.vault, "search_knowledge", query="ticket-1999")["results"]
    assert "#ticket-1999" in hit["content"]
