import pytest

from fieldvault.core.errors import BadInput, NotFound
from fieldvault.pipeline.store import archive, federation, retention
from fieldvault.serve.tools.writeups.operations import OPERATIONS
from tests.serve.find.library import column, every_hit

READ_CONTEXT = next(op for op in OPERATIONS if op.tool.name == "read_context")
SHARED = "```bash\n$ otter --count\n```\n"


def notes(owner):
    return {f"{owner}{n}.md": f"{owner} saw otter number {n}.\n" for n in range(3)} | {
        "s.md": SHARED
    }


@pytest.fixture
def pair(new_library):
    mine, theirs = (new_library(False).add(notes(owner)) for owner in ("mine", "theirs"))
    federation.add(mine.settings, "team", theirs.settings.store.root)
    return mine, theirs


def test_hits_name_their_vault_and_their_references_resolve(pair):
    mine, _ = pair
    passages = mine.find("otter number", kinds=["passage"], limit=6)["results"]
    assert {(hit["vault"], hit["path"][:-4]) for hit in passages} == {
        ("local", "mine"),
        ("team", "theirs"),
    }
    for hit in passages:
        assert (
            hit["snippet"] in READ_CONTEXT(mine.vault, {"reference": hit["reference"]})["content"]
        )
    assert column(mine.find("otter", kinds=["command"]), "sources") == [2]
    assert set(column(mine.find("otter", vaults=["team"]), "vault")) == {"team"}
    with pytest.raises(NotFound, match="local, team"):
        mine.find("otter", vaults=["taem"])


def test_a_cursor_binds_every_revision(pair):
    mine, theirs = pair
    expected = every_hit(mine.find, "otter", limit=2)
    first = mine.find("otter", limit=2)
    old = theirs.settings.store.current()
    for library in pair:
        library.add({"new.md": "Otter, otter, otter.\n"})
    second = mine.find("otter", limit=2, cursor=first["next_cursor"])
    assert (second["results"], second["revisions"]) == (expected[2:4], first["revisions"])
    retention.delete_snapshots(theirs.settings.store, [old])
    with pytest.raises(NotFound, match="no longer retained"):
        mine.find("otter", limit=2, cursor=first["next_cursor"])


def test_a_vault_that_is_away_is_left_out_with_a_notice(pair):
    mine, theirs = pair
    root = theirs.settings.store.root
    away = root.rename(root.with_name("away"))
    first = mine.find("otter", limit=2)
    assert "`team` was left out" in first["notice"]
    assert federation.describe(mine.vault, "team").problem
    away.rename(root)
    rest = mine.find("otter", cursor=first["next_cursor"])
    assert set(column(rest, "vault")) == {"local"}


def test_vaults_with_and_without_vectors_are_searched_together(new_library, embedded):
    mine = new_library(False).add({"bread.md": "Buy bread on Fridays.\n"})
    federation.add(mine.settings, "big", embedded.settings.store.root)
    page = mine.find("recipe for bread")
    assert page["mode"] == "hybrid" and "keyword only in `local`" in page["notice"]
    assert {"bread.md", "opsec/kitchen.md"} <= set(column(page, "path"))


def test_an_export_is_copied_searched_and_removed_from_the_command_line(workspace, plain):
    export = workspace.folder / "team.zip"
    archive.export(plain.vault.snapshot().folder, export)
    workspace.run("federation", "add", "team", export)
    export.unlink()
    (listed,) = workspace.json("federation", "list")
    assert (listed["name"], listed["revision"]) == ("team", plain.vault.snapshot().revision)
    shown = workspace.run("find", "dough").stdout.splitlines()
    assert {"Path: opsec/kitchen.md:3", "Vault: team"} <= set(shown)
    workspace.run("federation", "remove", "team")
    assert not [*workspace.store.rglob("vault.db")]


def test_what_cannot_be_registered_is_refused_and_removal_spares_the_original(pair, tmp_path):
    mine, theirs = pair
    (tmp_path / "junk").write_text("junk")
    for name, path, message in [
        ("../up", theirs.settings.store.root, "cannot name"),
        ("local", theirs.settings.store.root, "cannot name"),
        ("team", tmp_path, "already registered"),
        ("twice", theirs.settings.store.root, "searched already"),
        ("me", mine.settings.store.root, "searched already"),
        ("empty", tmp_path, "neither a store"),
        ("junk", tmp_path / "junk", "no exported snapshot"),
    ]:
        with pytest.raises(BadInput, match=message):
            federation.add(mine.settings, name, path)
    federation.remove(mine.settings, "team")
    assert federation.describe_all(mine.vault) == []
    assert theirs.find("otter")["results"]
