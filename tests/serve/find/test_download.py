import os
import subprocess
import sys

import pytest

from fieldvault.serve.search.semantic.hub import PINNED
from tests.serve.find.mock_service import QuietHandler, mock_service

CONTENT = b"weights"
DEFAULT = "Xenova/all-MiniLM-L6-v2"
PREAMBLE = """
from fieldvault.schemas.settings import load_settings
from fieldvault.core.errors import ModelUnavailable
from fieldvault.serve.search.semantic.hub import model_files
from fieldvault.serve.search.semantic.models import embedding_model
def fetch(name, *files, download=True):
    try:
        return model_files(load_settings(), name, [files], download=download)[0]
    except ModelUnavailable as error:
        return error.message
"""


class Hub(QuietHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        status = self.server.refusals.pop() if self.server.refusals else 200
        revision = self.path.partition("/resolve/")[2].partition("/")[0]
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.send_header("X-Repo-Commit", revision if len(revision) == 40 else "a" * 40)
        self.send_header("ETag", "b" * 40)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(CONTENT)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with mock_service(Hub, monkeypatch) as server:
        server.asked, server.refusals = [], []
        for name in [name for name in os.environ if name.startswith("HF_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path))
        yield server


def printed(program, **variables):
    """In a process of its own, since the hub's client reads its variables once."""
    command = [sys.executable, "-c", PREAMBLE + program]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_a_build_keeps_its_workers_after_a_download(hub):
    program = (
        "from fieldvault.pipeline.dag.scheduler import usable_workers;"
        "print(fetch('made/up', 'model.onnx').read_text(), usable_workers(4))"
    )
    assert printed(program) == "weights 4"


def test_the_default_model_is_one_file_of_one_revision(hub):
    graph = printed(
        f"fetch('{DEFAULT}', 'onnx/model.onnx');"
        "print(embedding_model(load_settings(), download=True).graph)"
    )
    assert graph.endswith(os.path.join(PINNED[DEFAULT], "onnx", "model_quantized.onnx"))
    assert all(PINNED[DEFAULT] in path for path in hub.asked if "/resolve/" in path)


def test_a_file_that_happens_to_be_cached_does_not_stand_in_for_a_better_one(hub):
    program = "fetch('made/up', 'b.onnx'); print(fetch('made/up', 'a.onnx', 'b.onnx', download=0))"
    assert "not on this machine" in printed(program)


def test_a_busy_hub_is_asked_again(hub):
    hub.refusals += [429, 429]
    assert printed("print(fetch('made/up', 'model.onnx').read_text())") == "weights"


def test_a_socks_proxy_is_understood(hub):
    program = "print(fetch('made/up', 'model.onnx').read_text())"
    assert printed(program, ALL_PROXY=f"socks5://127.0.0.1:{hub.server_port}") == "weights"


def test_a_stale_certificate_file_is_named(hub, tmp_path):
    gone = str(tmp_path / "gone.pem")
    said = printed("print(fetch('made/up', 'model.onnx'))", SSL_CERT_FILE=gone)
    assert f"SSL_CERT_FILE names {gone}" in said
