import random
import shutil

import pytest

from fieldvault.pipeline.build import build
from fieldvault.schemas.settings import load_settings
from fieldvault.serve.snapshot import file_sha256
from fieldvault.serve.snapshot.reader import Vault
from tests.pipeline.helpers import call, fenced, fill, note, word
from tests.support import shared


def answers(vault, queries):
    """Whole pages, with their references, scores and cursors, less the time of the build."""
    pages = [
        call(vault, name) for name in ("list_tools", "list_tags", "list_techniques", "vault_stats")
    ]
    for query in queries:
        pages.append(call(vault, "search_commands", query=query, limit=30))
        pages.append(page := call(vault, "search_knowledge", query=query, limit=30))
        for hit in page["results"]:
            del hit["source"]["indexed_at"]
    return pages


def change_at_random(workspace, chance):
    file = chance.choice(sorted(workspace.notes.rglob("*.md")))
    match chance.choice(["append", "rewrite", "move", "delete", "add", "copy"]):
        case "append":
            file.write_text(file.read_text() + note(chance, 1))
        case "rewrite":
            file.write_text(note(chance))
        case "move":
            file.rename(workspace.notes / f"{word(chance)}.md")
        case "delete":
            file.unlink()
        case "add":
            workspace.write(f"{word(chance)}/{word(chance)}.md", note(chance, 3) + "数据库每天备份")
        case "copy":
            workspace.write(f"{word(chance)}.md", file.read_text())


@pytest.mark.parametrize("seed", range(3))
def test_an_incremental_build_answers_as_a_full_one(workspace, tmp_path, seed):
    chance = random.Random(seed)
    fill(workspace, 25, seed)
    workspace.build()
    full = load_settings(store=str(tmp_path / "full"))
    for _ in range(6):
        for _ in range(chance.randint(1, 4)):
            change_at_random(workspace, chance)
        stepwise = workspace.build()
        assert stepwise.manifest["incremental"]
        assert build(full, folders=[workspace.notes], rebuild=True).revision == stepwise.revision
        queries = [
            "shared",
            "nmap",
            "备份",
            *(f"{word(chance)} {word(chance)} curl" for _ in range(3)),
        ]
        assert answers(workspace.vault, queries) == answers(Vault(full), queries)


def test_a_database_gives_back_the_space_that_an_edit_frees(workspace):
    fill(workspace, 30)
    workspace.write("long.md", note(random.Random(0), 300))
    before = workspace.build().manifest
    (workspace.notes / "long.md").unlink()
    after = workspace.build().manifest
    assert after["incremental"]
    assert after["database_bytes"] < before["database_bytes"]


def rebuilt_sha256(workspace, store, folder, workers):
    workspace.run("--store", store, "index", "--rebuild", "--workers", workers, folder)
    shown = workspace.json("--store", store, "snapshot", "show")
    assert file_sha256(store / "snapshots" / shown["name"] / "vault.db") == shown["database_sha256"]
    return shown["database_sha256"]


@pytest.mark.parametrize("corpus", ["made-up", "real"])
def test_rebuilds_agree_to_the_byte_in_any_folder_with_any_workers(workspace, tmp_path, corpus):
    if corpus == "made-up":
        fill(workspace, 30)
    folder = workspace.notes if corpus == "made-up" else shared("data/writeups")
    elsewhere = shutil.copytree(folder, tmp_path / "another name", copy_function=shutil.copyfile)
    first = rebuilt_sha256(workspace, tmp_path / "one", folder, 1)
    assert rebuilt_sha256(workspace, tmp_path / "two", elsewhere, 3) == first


def test_a_reference_finds_the_same_command_or_fails(workspace):
    def reference(query):
        return call(workspace.vault, "search_commands", query=query)["results"][0]["reference"]

    workspace.write("a.md", fenced("nmap alpha") + fenced("curl beta"))
    workspace.build()
    alpha, beta = reference("alpha"), reference("beta")
    workspace.write("a.md", fenced("dig gamma") + fenced("curl beta"))
    workspace.build()
    assert reference("beta") == beta
    assert alpha not in (beta, reference("gamma"))
