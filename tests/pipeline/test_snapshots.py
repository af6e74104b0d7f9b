import json
import os
import random
import shutil
from pathlib import Path

import pytest

from fieldvault.core.errors import BadInput, NewerFormat, NotFound, VaultError
from fieldvault.pipeline.build import build, republish
from fieldvault.pipeline.store import archive, retention
from fieldvault.schemas.settings import load_settings
from fieldvault.serve.snapshot.reader import Vault
from tests.pipeline.helpers import call, commands, fenced, fill


def publish(workspace, command, **options):
    workspace.write("a.md", fenced(command))
    return workspace.build(**options)


def flip(file, offset):
    data = bytearray(file.read_bytes())
    data[offset] ^= 1
    file.write_bytes(data)


def test_a_rollback_holds_against_automatic_builds_until_index(workspace):
    for step in ("one", "two", "three"):
        publish(workspace, f"echo {step}")
    workspace.run("snapshot", "rollback")
    assert publish(workspace, "echo four", automatic=True).held
    assert commands(workspace.vault) == ["echo two"]
    assert workspace.json("snapshot", "rollback")["held"]
    assert commands(workspace.vault) == ["echo one"]
    assert "No earlier" in workspace.run("snapshot", "rollback", status=1).stderr
    workspace.build()
    assert commands(workspace.vault) == ["echo four"]
    assert publish(workspace, "echo five", automatic=True).promoted


def test_no_promote_waits_for_promote(workspace):
    publish(workspace, "echo one")
    workspace.write("a.md", fenced("echo two"))
    built = workspace.json("index", "--no-promote")
    assert commands(workspace.vault) == ["echo one"]
    shown = workspace.json("snapshot", "promote", built["revision"])
    assert Path(shown["database"]).is_file()
    assert commands(workspace.vault) == ["echo two"]


def test_diff_names_documents_and_commands(workspace):
    workspace.write("old.md", fenced("whoami /all"))
    publish(workspace, "nmap -sC host")
    (workspace.notes / "old.md").unlink()
    workspace.write("new.md", fenced("dig example.org"))
    publish(workspace, "nmap -sV host")
    changes = workspace.json("snapshot", "diff")
    assert changes["documents"] == {"added": ["new.md"], "changed": ["a.md"], "removed": ["old.md"]}
    named = {
        kind: [(c["command"], c.get("was")) for c in found]
        for kind, found in changes["commands"].items()
    }
    assert named == {
        "added": [("dig example.org", None)],
        "changed": [("nmap -sV host", "nmap -sC host")],
        "removed": [("whoami /all", None)],
    }


def test_collection_is_bounded_and_spares_pins_and_open_readers(workspace):
    workspace.configure("[snapshots]\nkeep = 2\n")
    pinned = publish(workspace, "echo pinned").snapshot
    workspace.run("snapshot", "pin")
    publish(workspace, "echo read")
    reader = workspace.vault.snapshot()
    names = [publish(workspace, f"echo {number}").snapshot for number in range(4)]
    assert workspace.settings.store.snapshot_names()[-2:] == names[-2:]
    assert reader.db.execute("SELECT text FROM commands").get == "echo read"
    reader.close()
    workspace.run("snapshot", "gc", "--keep", "1")
    assert [entry["name"] for entry in workspace.json("snapshot", "list")] == [names[-1], pinned]


def test_a_cursor_pages_on_across_a_promotion_until_its_snapshot_is_collected(workspace):
    workspace.configure("[snapshots]\nkeep = 2\n")
    fill(workspace, 12)
    workspace.build()
    whole = commands(workspace.vault)
    page = first = call(workspace.vault, "search_commands", limit=5)
    fill(workspace, 12, seed=1)
    workspace.build()
    seen = list(page["results"])
    while page["next_cursor"]:
        page = call(workspace.vault, "search_commands", limit=5, cursor=page["next_cursor"])
        seen += page["results"]
    assert [hit["raw_command"] for hit in seen] == whole != commands(workspace.vault)
    publish(workspace, "echo later")
    with pytest.raises(NotFound, match="no longer retained"):
        call(workspace.vault, "search_commands", cursor=first["next_cursor"])


def test_an_export_is_served_elsewhere_without_its_sources(workspace, tmp_path):
    revision = publish(workspace, "echo shipped").revision
    file = tmp_path / "vault.fieldvault"
    workspace.run("snapshot", "export", file)
    shutil.rmtree(workspace.notes)
    other = ("--store", tmp_path / "other")
    workspace.run(*other, "snapshot", "verify", file)
    assert workspace.json(*other, "snapshot", "import", file)["revision"] == revision
    settings = load_settings(store=str(tmp_path / "other"))
    assert commands(Vault(settings)) == ["echo shipped"]
    build(settings)
    assert commands(Vault(settings)) == ["echo shipped"]


def test_any_flipped_byte_fails_an_import(workspace, tmp_path):
    folder = workspace.store / "snapshots" / publish(workspace, "echo one").snapshot
    file = tmp_path / "vault.fieldvault"
    archive.export(folder, file)
    size = file.stat().st_size
    settings = load_settings(store=str(tmp_path / "other"))
    for offset in [
        0,
        12,
        size - 1,
        size - 90,
        size - 140,
        *random.Random(0).sample(range(size), 20),
    ]:
        flip(file, offset)
        with pytest.raises(BadInput, match="damaged"):
            archive.import_snapshot(settings, file)
        flip(file, offset)
    assert settings.store.snapshot_names() == []
    assert archive.import_snapshot(settings, file) == settings.store.current()


def test_a_flipped_byte_fails_verify_and_is_not_carried_into_the_next_build(workspace):
    fill(workspace, 3)
    workspace.build()
    database = Path(workspace.json("snapshot", "show")["database"])
    workspace.run("snapshot", "verify")
    flip(database, database.stat().st_size - 1)
    assert "SHA-256" in workspace.run("snapshot", "verify", status=1).stderr
    assert not publish(workspace, "echo one").manifest["incremental"]
    workspace.run("snapshot", "verify")


def test_a_newer_format_is_refused_by_readers_and_builds(workspace):
    manifest = (
        workspace.store / "snapshots" / publish(workspace, "echo one").snapshot / "manifest.json"
    )
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    assert "format 99" in workspace.run("search", "echo", status=1).stderr
    with pytest.raises(NewerFormat):
        publish(workspace, "echo two")


def test_enrich_and_maintain_promote_a_snapshot_without_reading_files(workspace, tmp_path):
    workspace.write("a.md", "# A\n\nTags: #sqli\n")
    workspace.build()
    workspace.write("a.md", "Changed since, and not to be read.")
    assert workspace.json("enrich")["technique_links"] == 1
    assert workspace.json("maintain")["vacuum"] is None
    assert workspace.json("maintain", "--all")["optimize_fts"] == "ok"
    assert len(workspace.settings.store.snapshot_names()) == 3


def test_enrich_and_maintain_have_nothing_to_do_before_the_first_build(workspace):
    assert workspace.json("enrich")["writeups_enriched"] == 0
    assert workspace.json("maintain", "--all")["size_after"] == 0


def test_a_mask_that_the_rules_no_longer_make_goes_at_the_next_index(workspace):
    password = "Hunter" + "2-lab"
    publish(workspace, f"sshpass -p {password} ssh box")
    workspace.configure(f"[redaction]\nexceptions = ['{password}']\n")
    republish(workspace.settings)
    assert commands(workspace.vault) == ["sshpass -p {REDACTED} ssh box"]
    workspace.build()
    assert commands(workspace.vault) == [f"sshpass -p {password} ssh box"]


def test_a_build_that_waits_for_promotion_is_not_collected_at_once(workspace):
    workspace.configure("[snapshots]\nkeep = 1\n")
    publish(workspace, "echo one")
    waiting = publish(workspace, "echo two", promote=False).snapshot
    assert waiting in workspace.settings.store.snapshot_names()


def test_no_number_is_given_out_twice(workspace):
    names = [publish(workspace, f"echo {n}", promote=n == 0).snapshot for n in range(3)]
    retention.delete_snapshots(workspace.settings.store, [names[2], names[1]])
    assert publish(workspace, "echo 2").snapshot.startswith("4-")


@pytest.mark.parametrize("damage", ["", "[]", '{"format": 1}'])
def test_a_damaged_manifest_is_named_and_the_next_build_replaces_it(workspace, damage):
    sound = publish(workspace, "echo one").snapshot
    name = publish(workspace, "echo two").snapshot
    (workspace.store / "snapshots" / name / "manifest.json").write_text(damage)
    with pytest.raises(VaultError, match="missing or damaged"):
        commands(workspace.vault)
    listed = workspace.run("snapshot", "list")
    assert (sound in listed.stdout, name in listed.stderr) == (True, True)
    workspace.build()
    assert commands(workspace.vault) == ["echo two"]


@pytest.mark.parametrize(
    "value", ['"\\ud800"', "[" * 400 + "]" * 400, "1e400", "9" * 50], ids=lambda value: value[:8]
)
def test_verify_reports_an_outlandish_value_in_a_manifest(workspace, value):
    file = workspace.store / "snapshots" / publish(workspace, "echo one").snapshot / "manifest.json"
    manifest = json.dumps(json.loads(file.read_text()) | {"built_at": "VALUE"})
    file.write_text(manifest.replace('"VALUE"', value))
    assert "The manifest" in workspace.run("snapshot", "verify", status=1).stderr


@pytest.mark.skipif(os.name == "nt", reason="needs a named pipe")
def test_an_export_replaces_nothing_but_a_regular_file(workspace, tmp_path):
    folder = workspace.store / "snapshots" / publish(workspace, "echo one").snapshot
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(BadInput, match="not a regular file"):
        archive.export(folder, tmp_path / "pipe")
