"""Models that people bring: their own pooling and prefixes, and those behind an endpoint."""

import json
import os
import shutil
import socket
import subprocess
import time

import httpx2
import pytest

from fieldvault.core.errors import ModelUnavailable
from fieldvault.serve.search.semantic.encoder import Encoder, encoder_for
from fieldvault.serve.search.semantic.models import embedding_model
from tests.serve.find.library import column
from tests.serve.find.mock_service import QuietHandler, mock_service

NOTES = {
    "kitchen.md": "# Kitchen\n\nKnead the dough, and let it rise overnight.\n",
    "garage.md": "# Garage\n\nThe tyres were changed for the winter.\n",
}


@pytest.fixture
def folder(model, tmp_path):
    (tmp_path / "1_Pooling").mkdir()
    shutil.copyfile(model.graph, tmp_path / "model.onnx")
    shutil.copyfile(model.tokenizer, tmp_path / "tokenizer.json")
    return tmp_path


def test_a_models_own_pooling_is_used_and_makes_it_another_model(new_library, model, folder):
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    library = new_library(True).using(model=str(folder))
    own = embedding_model(library.settings)
    assert own.pooling == "cls" and own.digest != model.digest
    assert Encoder(own).encode("bread").tobytes() != Encoder(model).encode("bread").tobytes()
    assert embedding_model(library.using(pooling="mean").settings).digest == model.digest


def test_prefixes_come_from_the_model_unless_the_settings_give_them(new_library, folder, encoded):
    prompts = {"prompts": {"query": "query: ", "passage": "passage: "}}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    library = new_library(True).using(model=str(folder)).add(NOTES)
    assert any(text.startswith("passage: Kitchen") for text in encoded)
    assert column(library.find("baking bread"), "path")[0] == "kitchen.md"
    assert encoded[-1] == "query: baking bread"
    library.using(query_prefix="Q ").add({}).find("baking bread")
    assert encoded[-1] == "Q baking bread"


def test_a_damaged_description_is_named(new_library, folder):
    (folder / "1_Pooling/config.json").write_text("[1")
    with pytest.raises(ModelUnavailable, match="1_Pooling"):
        embedding_model(new_library(True).using(model=str(folder)).settings)


class Service(QuietHandler):
    """Answers as OpenAI's route does, with the rows out of order."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], request))
        rows = [
            {"index": index, "embedding": (self.server.encode(text) / 127).tolist()}
            for index, text in enumerate(request["input"])
        ]
        status, reply = self.server.reply or (200, {"data": rows[::-1]})
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


@pytest.fixture
def service(model, monkeypatch):
    with mock_service(Service, monkeypatch) as server:
        server.requests, server.reply, server.encode = [], None, encoder_for(model, True).encode
        yield server


@pytest.fixture
def remote(new_library, service):
    return new_library(True).using(
        model="tiny", endpoint=f"http://127.0.0.1:{service.server_port}/v1"
    )


def test_an_endpoint_embeds_notes_and_queries(remote, service, monkeypatch):
    monkeypatch.setenv("VAULT_EMBEDDING_KEY", "made-up")
    page = remote.add(NOTES).find("baking bread")
    assert (page["mode"], column(page, "path")[0]) == ("hybrid", "kitchen.md")
    sent = {(path, key, request["model"]) for path, key, request in service.requests}
    assert sent == {("/v1/embeddings", "Bearer made-up", "tiny")}


def test_an_endpoint_is_sent_only_redacted_text(remote, service):
    token = "ghp_" + "aB3dE6gH9jK2" * 3
    source = {
        "path": str(remote.folder / "notes"),
        "mode": "unified",
        "redact": False,
        "include": None,
    }
    remote.settings = remote.settings.overriding({"sources": [source]})
    remote.add({"a.md": f"# Deploy\n\nThe robot signs in with {token} each night.\n"})
    assert token in remote.find(f"robot {token}")["results"][0]["snippet"]
    assert "signs in" in str(service.requests) and token not in str(service.requests)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((404, {"error": "model tiny not found"}), "model tiny not found"),
        ((200, {"data": []}), "no vectors"),
        ((200, {"data": [{"index": 0, "embedding": "text"}]}), "no vectors"),
    ],
)
def test_a_failing_endpoint_costs_only_the_search_by_meaning(remote, service, reply, cause):
    remote.add(NOTES)
    service.reply = reply
    page = remote.add({"shed.md": "The ladder hangs in the shed.\n"}).find("ladder")
    assert (page["mode"], column(page, "path")) == ("keyword", ["shed.md"])
    assert cause in page["notice"]
    service.reply = None
    assert column(remote.add({}).find("climbing", mode="semantic"), "path")[0] == "shed.md"


@pytest.mark.skipif(
    not (shutil.which("llama-server") and os.environ.get("TEST_GGUF")),
    reason="needs llama.cpp's llama-server, and an embedding model named by TEST_GGUF",
)
def test_a_real_server_embeds(new_library, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["llama-server", "--embeddings", "-m", os.environ["TEST_GGUF"], "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            for _ in range(300):
                time.sleep(0.1)
                try:
                    if httpx2.get(f"http://127.0.0.1:{port}/health").is_success:
                        break
                except httpx2.TransportError:
                    continue
            library = new_library(True).using(model="any", endpoint=f"http://127.0.0.1:{port}/v1")
            page = library.add(NOTES).find("baking bread", mode="semantic")
        finally:
            server.terminate()
    assert (page["mode"], column(page, "path")[0]) == ("semantic", "kitchen.md")
