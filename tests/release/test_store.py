"""A store of each released format, with notes, history, kept documents and vectors.

record_store.py made them from sample.py. Their sources are gone: `archive` since before the last
build, and the others since.
"""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from fieldvault.schemas.settings import load_settings
from tests.release import frozen, sample
from tests.release.product import Product
from tests.support import need_model

FIXTURES = Path(__file__).parent.parent / "fixtures"
NOTES = sample.LAB | sample.PROJECT | sample.ARCHIVE
RUNS = {
    "dig kiln.example": ("zsh", 2, "2023-11-14T22:13:20+00:00", "2023-11-15T22:13:20+00:00"),
    "nmap -p 80 kiln.example": ("zsh", 1, "2023-11-14T22:15:00+00:00", "2023-11-14T22:15:00+00:00"),
    "tar czf glazes.tgz glazes": ("bash", 2, None, None),
    "curl -I kiln.example": ("bash", 1, None, None),
}


@pytest.fixture(params=["format-1-full", "format-2"])
def stored(request):
    return FIXTURES / request.param


@pytest.fixture
def product(stored, tmp_path):
    product = Product(tmp_path)
    shutil.copytree(stored, product.store)
    return product


def extra(stored, name):
    return stored.with_name(f"{stored.name}-extras") / name


@contextmanager
def served(product):
    with product.mcp("VAULT_EMBED=1 vault mcp --tools all") as client:
        yield client


def assert_history_is_whole(client):
    fields = ("shell", "occurrence_count", "first_seen", "last_seen")
    found = client.answer("search_history", limit=50)["results"]
    runs = [run for run in found if run["shell"] != "atuin"]
    assert len(runs) == len(RUNS)
    assert {run["sanitized_command"]: tuple(map(run.get, fields)) for run in runs} == RUNS


def assert_notes_are_whole(client):
    for path, text in NOTES.items():
        note = client.answer("vault_read", id=path.partition("/")[2].removesuffix(".md"))
        assert text.rpartition("---\n")[2].strip() in note["content"]
    for query, path in [("photographs", "backup.md"), ("overnight", "cooling.md")]:
        hits = client.answer("vault_find", query=query, mode="keyword")["results"]
        assert path in [hit["path"] for hit in hits]
    commands = [hit["raw_command"] for hit in client.answer("search_commands")["results"]]
    assert {"nmap -sV 192.0.2.21", "rsync -a photos/ backup/"} <= set(commands)


def assert_old_references_read(client, stored):
    for reference, content in json.loads(extra(stored, "references.json").read_bytes()).items():
        assert content in client.answer("read_context", reference=reference)["content"]


def assert_circumstances_and_conversations_are_whole(client):
    def hits(query, *keys):
        found = client.answer("vault_find", query=query, mode="keyword")["results"]
        return [tuple(map(hit.get, keys)) for hit in found]

    assert ("history", "/home/ann/proj", 2) in hits("tset", "kind", "cwd", "exit_status")
    assert ("command", "2025-03-04T12:00:00+00:00", "/home/me/shop", 1) in hits(
        "pyrometer", "role", "date", "cwd", "exit_status"
    )
    assert ("assistant",) in hits("thermocouple", "role")


def assert_whole(client, stored):
    assert_history_is_whole(client)
    assert_notes_are_whole(client)
    assert_old_references_read(client, stored)
    if stored.name != "format-1-full":
        assert_circumstances_and_conversations_are_whole(client)


def contents(store):
    files = [store / "current.json", *store.glob("kept/*"), *store.glob("snapshots/*/*")]
    return {file.relative_to(store): file.read_bytes() for file in files}


def test_it_answers_and_is_left_unchanged(product, stored):
    with served(product) as client:
        assert_whole(client, stored)
    assert product.json("vault snapshot verify")["ok"]
    assert contents(stored).items() <= contents(product.store).items()


def test_its_vectors_answer(product):
    need_model(load_settings())
    query = "why does ceramic break"  # shares no word with its answer
    with served(product) as client:
        page = client.answer("vault_find", query=query, mode="semantic", limit=2)
        assert page["mode"] == "semantic"
        assert "cooling.md" in [hit["path"] for hit in page["results"]]
        # interface.json is recorded without a model, and its hits have the same keys with one.
        for tool in ("vault_semantic_search", "vault_search_chunks"):
            then = frozen.load("tools")[f"vault {tool} gives"]["$.results[]"]
            assert set(then) <= set(client.answer(tool, query=query)["results"][0])


def test_indexing_loses_nothing(product, stored):
    product.write({"new/clay.md": "# Clay\n\nWedge the stoneware first.\n"})
    with served(product) as client:
        for line in ("vault index", "vault index --add new", "vault index --rebuild"):
            product.output(line)
            assert_whole(client, stored)
        assert "stoneware" in client.answer("vault_read", id="clay")["content"]

        # The same runs, met again in another place, are not counted twice.
        product.write(sample.HISTORY)
        for file in sample.HISTORY:
            product.output(f"vault history index {file}")
        assert_history_is_whole(client)


def test_what_it_kept_outlives_its_snapshots(product, stored):
    shutil.rmtree(product.store / "snapshots")
    (product.store / "current.json").unlink()
    product.write({"new/clay.md": "# Clay\n"})
    product.output("vault index --add new")
    with served(product) as client:
        assert_history_is_whole(client)
        assert "spare disk nightly" in client.answer("vault_read", id="backup")["content"]
        if stored.name != "format-1-full":
            assert_circumstances_and_conversations_are_whole(client)


def test_its_export_imports_and_exports_again(tmp_path, stored):
    product = Product(tmp_path)
    shutil.copy(extra(stored, "export.fieldvault"), tmp_path)
    product.output("vault --store first snapshot import export.fieldvault")
    product.output("vault --store first snapshot export --conversations again.fieldvault")
    product.output("vault snapshot import again.fieldvault")
    with served(product) as client:
        assert_whole(client, stored)
