import gc
import shutil
import subprocess
import sys
import weakref

import pytest

from fieldvault.core.errors import CandidateRejected, ModelUnavailable
from fieldvault.pipeline import build as building
from fieldvault.pipeline.dag import run
from fieldvault.pipeline.embed import stage, texts
from fieldvault.pipeline.embed.cache import open_cache
from fieldvault.pipeline.embed.model import fetch_model
from fieldvault.pipeline.embed.model_input import passage_windows
from fieldvault.pipeline.embed.texts import Text
from fieldvault.pipeline.sources.history.forgetting import clear_history
from fieldvault.schemas.catalogue import Catalogue
from fieldvault.serve.search.hybrid import answer
from fieldvault.serve.search.scope import Scope
from fieldvault.serve.search.semantic import index
from fieldvault.serve.search.semantic.encoder import encoder_for
from fieldvault.serve.search.semantic.query import similar_passages
from fieldvault.serve.search.sentences import WINDOW_CHARACTERS, sentences
from tests.serve.find.library import HISTORY, NOTES, column

FEW_NOTES = {path: text for path, text in NOTES.items() if path.startswith(("ops", "labs"))}


@pytest.fixture
def library(new_library, model):
    return new_library(True)


def test_an_edit_embeds_only_the_changed_passage(library, encoded):
    library.add(FEW_NOTES)
    assert len(encoded) == len(set(encoded)) > 5
    encoded.clear()
    library.add({"ops/backups.md": NOTES["ops/backups.md"].replace("ninety", "thirty")})
    (text,) = encoded
    assert "thirty days" in text
    encoded.clear()
    library.add({"copy.md": NOTES["ops/backups.md"]}).add({}, rebuild=True)
    assert encoded == []
    assert library.find("retention period")["mode"] == "hybrid"


def test_the_model_reads_commands_with_their_purpose_and_no_output(library, encoded):
    library.add({"a.md": "# A\n\nWho listens?\n\n```\n$ lsof -i\nsshd 812 root TCP\n```\n"})
    passage, purpose, command = sorted(encoded)
    assert (passage, purpose) == ("A\nWho listens?", "Who listens?")
    assert command == (
        "lsof -i # list open files and which process holds them;"
        " network connections, which process uses a port"
    )


def test_a_long_passage_is_read_to_its_end():
    prose = " ".join(f"Sentence {n} says little." for n in range(100))
    windows = passage_windows("Title", "Part", sentences(prose.encode()))
    bodies = [window.removeprefix("Title > Part\n") for window in windows]
    assert " ".join(bodies) == prose
    assert all(len(body) <= WINDOW_CHARACTERS and body.endswith(".") for body in bodies)


def test_prose_without_spaces_is_not_taken_for_encoded_data():
    assert passage_windows("T", "", sentences("数据库每天备份一次".encode() * 20)) == [
        "T\n" + "数据库每天备份一次" * 20
    ]
    assert passage_windows("T", "", sentences(b"QUJD" * 30 + b"\n![shot](a.png)")) == []


def test_vectors_do_not_depend_on_workers_or_on_the_order_of_edits(new_library, model):
    def built(workers, *steps):
        library = new_library(True)
        library.settings = library.settings.overriding({"index.workers": workers})
        for step in steps:
            library.add(step)
        return library

    alone, together = built(1, FEW_NOTES), built(3, FEW_NOTES)
    manifests = [library.vault.snapshot().manifest for library in (alone, together)]
    assert manifests[0]["model"]
    assert manifests[0]["database_sha256"] == manifests[1]["database_sha256"]
    edited = built(2, {"ops/disks.md": "# Old\n\nGone soon.\n"}, FEW_NOTES)
    for mode in ("hybrid", "semantic"):
        assert edited.find("copy pictures", mode=mode) == alone.find("copy pictures", mode=mode)


def test_a_build_without_embedding_keeps_the_vectors_that_were_served(library, encoded):
    library.add(FEW_NOTES).add_history(HISTORY)
    vectors = "SELECT total(length(owners)) FROM vectors"
    before = library.vault.snapshot().db.execute(vectors).get
    encoded.clear()
    with (library.folder / "zsh_history").open("a") as file:
        file.write(": 1730000000:0;make glaze\n")
    library.using(enabled=False).add({})
    assert library.vault.snapshot().manifest["counts"]["history"] == len(HISTORY) + 1
    assert (library.vault.snapshot().db.execute(vectors).get, encoded) == (before, [])
    assert library.find("retention period")["mode"] == "hybrid"


def test_vectors_that_search_cannot_use_are_rejected(library, monkeypatch):
    def unavailable(*_, **__):
        raise ModelUnavailable("The vectors are another model's.")

    monkeypatch.setattr(answer, "model_for", unavailable)
    with pytest.raises(CandidateRejected, match=r"of hybrid \w+, \d+ probes have an MRR of 0.00"):
        library.add(FEW_NOTES)
    assert library.vault.snapshot().manifest["model"] is None


def test_an_interrupted_embedding_resumes(library, encoded, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(stage, "_TEXTS_PER_COMMIT", 3)
    db = library.using(enabled=False).add(FEW_NOTES).vault.snapshot().db
    fetch_model(library.settings)
    waiting = stage.pending(db, library.settings)
    with pytest.raises(KeyboardInterrupt):
        stage.embed(waiting, library.settings, progress=interrupt)
    assert stage.pending(db, library.settings) == waiting[3:]
    assert library.add({}).find("bread")["mode"] == "hybrid"
    assert sorted(encoded) == sorted([*(text.words for text in waiting), "bread"])


def test_shards_share_the_work_without_overlap():
    waiting = [Text(f"text {n}") for n in range(60)]
    shards = [stage.shard(waiting, index, 3) for index in range(3)]
    assert sorted(text for shard in shards for text in shard) == sorted(waiting)
    assert all(shards)


def test_old_history_is_embedded_as_time_allows(library, encoded, monkeypatch):
    monkeypatch.setattr(texts, "BLOCK_ROWS", 1)
    monkeypatch.setattr(texts, "RECENT_BLOCKS", 1)
    hurried = library.using(backlog_seconds=0).add({"a.md": ""}).add_history(HISTORY).add({})
    assert [text.split()[0] for text in encoded] == ["lsof"]
    assert hurried.vault.snapshot().manifest["backlog"] == 1
    assert "kubectl" in hurried.find("rollout restart")["results"][0]["snippet"]
    before = hurried.vault.snapshot().manifest["revision"]
    manifest = library.add({}).vault.snapshot().manifest
    assert not manifest["backlog"] and manifest["revision"] != before
    assert "kubectl" in library.find("kubernetes", mode="semantic")["results"][0]["snippet"]


def test_commands_are_served_by_meaning_before_the_rest_is_embedded(library, encoded, monkeypatch):
    monkeypatch.setattr(stage, "_TEXTS_PER_COMMIT", 2)
    monkeypatch.setattr(building, "FIRST_ROUND_SECONDS", 0)
    served = []

    def recording(settings, name, *arguments, embed_snapshot=run.embed_snapshot):
        served.append(library.vault.snapshot().manifest)
        return embed_snapshot(settings, name, *arguments)

    monkeypatch.setattr(run, "embed_snapshot", recording)
    library.add({"a.md": "# A\n\nWho listens?\n\n```\n$ lsof -i\n```\n", "b.md": "Knead it.\n"})
    assert encoded[0].startswith("lsof -i")
    assert [(bool(m["model"]), m.get("unembedded", 0)) for m in served] == [(False, 0), (True, 2)]
    assert not library.vault.snapshot().manifest.get("unembedded")


def test_vectors_that_nothing_uses_are_collected(library, encoded, model, monkeypatch):
    monkeypatch.setattr(stage, "_SPARE_VECTORS", 0)
    for day in range(8):
        library.add({"a.md": f"Knead the dough for {day} minutes.\n"})
    with open_cache(library.settings.store, model.digest) as cache:
        assert 1 <= cache.count() <= 2
    encoded.clear()
    library.add({}, rebuild=True)
    assert encoded == []


def test_cleared_history_leaves_no_vector_on_disk(library, model):

    def holders(command):
        vector = (
            encoder_for(model, True).encode(texts.command_input(command, Catalogue())).tobytes()
        )
        files = filter(lambda path: path.is_file(), library.settings.store.root.rglob("*"))
        return [file.name for file in files if vector in file.read_bytes()]

    library.add({"a.md": ""}).add_history(HISTORY)
    old, recent = HISTORY.values()
    assert holders(old)
    clear_history(library.settings, "2024-01-01", None)
    assert holders(old) == []
    assert holders(recent)
    assert column(library.find("open files", mode="semantic"), "snippet") == [recent]


def test_a_folder_can_be_the_model(embedded, model, tmp_path):
    shutil.copyfile(model.graph, tmp_path / "model.onnx")
    shutil.copyfile(model.tokenizer, tmp_path / "tokenizer.json")
    assert embedded.using(model=str(tmp_path)).find("bread") == embedded.find("bread")


def test_another_model_is_another_revision_and_is_never_mixed_in(library, model, tmp_path):
    shutil.copyfile(model.graph, tmp_path / "model.onnx")
    shutil.copyfile(model.tokenizer, tmp_path / "tokenizer.json")
    with (tmp_path / "tokenizer.json").open("a") as tokenizer:
        tokenizer.write("\n")
    before = library.add(FEW_NOTES).find("dough")
    other = library.using(model=str(tmp_path))
    page = other.find("dough")
    assert page["mode"] == "keyword" and "another model" in page["notice"]
    after = other.add({}).find("dough")
    assert after["mode"] == "hybrid" and after["revision"] != before["revision"]


@pytest.mark.parametrize("mode", ["hybrid", "semantic"])
def test_a_missing_model_falls_back_visibly(embedded, tmp_path, mode):
    page = embedded.using(model=str(tmp_path / "gone")).find("dough", mode=mode)
    assert (page["mode"], column(page, "path")) == ("keyword", ["opsec/kitchen.md"])
    assert "keyword only" in page["notice"] and "gone" in page["notice"]


@pytest.mark.parametrize("problem", ["offline", "damaged"])
def test_with_no_model_indexing_says_so_once_and_keywords_work(workspace, tmp_path, problem):
    workspace.write("a.md", "# A\n\nKnead the dough.\n")
    env = {"VAULT_EMBED": "1", "HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    if problem == "damaged":
        for name in ("model.onnx", "tokenizer.json"):
            (tmp_path / name).write_text("{}")
        workspace.configure(f"[embedding]\nmodel = '{tmp_path}'\n")
    assert workspace.run("index", workspace.notes, env=env).stderr.count("The model") == 1
    page = workspace.json("find", "dough", env=env)
    assert (page["mode"], column(page, "path")) == ("keyword", ["a.md"])


@pytest.mark.parametrize(
    ("mode", "loaded"), [("keyword", "[]"), ("hybrid", "['numpy', 'onnxruntime']")]
)
def test_a_search_loads_only_what_its_mode_needs(embedded, mode, loaded):
    """Not the hub's client either: a model that is here causes no request."""
    program = (
        "import atexit, sys; from fieldvault.cli.main import main;"
        "heavy = {'numpy', 'onnxruntime', 'huggingface_hub', 'httpx2', 'luigi'};"
        "atexit.register(lambda: print(sorted(heavy & sys.modules.keys()))); main()"
    )
    arguments = ["--store", embedded.settings.store.root, "find", "--mode", mode, "dough"]
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True
    )
    assert "kitchen.md:3" in done.stdout
    assert done.stdout.splitlines()[-1] == loaded


def test_a_passage_of_code_alone_is_as_near_as_its_command(embedded):
    snapshot = embedded.vault.snapshot()
    rows = dict(snapshot.db.execute("SELECT path, row FROM documents"))
    wanted = [rows["ops/disks.md"], rows["opsec/kitchen.md"]]
    hits = [*similar_passages(embedded.vault, snapshot, "free space", scope=Scope()).hits]
    hits = [hit for hit in hits if hit.document in wanted]
    assert [hit.document for hit in hits] == wanted
    command = embedded.find("free space", mode="semantic")["results"][0]
    assert round(hits[0].similarity, 4) == command["score"]


def test_a_server_frees_old_vectors_without_waiting_for_the_collector(library):
    library.add(FEW_NOTES)
    gc.disable()
    try:
        library.find("backups", limit=1)
        old = weakref.ref(index._loaded[library.vault.snapshot()])
        library.add({"new.md": "Fresh words.\n"}).find("backups")
        assert old() is None
    finally:
        gc.enable()
