import json
import threading

import pytest

from fieldvault.serve.search.semantic import hyde, services
from tests.serve.find.library import column
from tests.serve.find.mock_service import QuietHandler, mock_service

VAGUE = "what did grandmother teach me"
GUESS = "Knead dough, let it rise, then bake."


class Service(QuietHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, self.headers["x-api-key"], json.loads(body)))
        self.server.may_answer.wait()
        status, reply = self.server.first.pop() if self.server.first else self.server.reply
        self.send_response(status)
        self.end_headers()
        self.wfile.write(reply.encode())


def saying(text):
    return 200, json.dumps({"content": [{"type": "text", "text": text}]})


@pytest.fixture
def service(monkeypatch):
    with mock_service(Service, monkeypatch) as server:
        server.requests, server.reply, server.may_answer = [], saying(GUESS), threading.Event()
        server.may_answer.set()
        server.first = []
        monkeypatch.setattr(services, "RETRY_SECONDS", (0, 0))
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
        yield server
        server.may_answer.set()


def test_a_drafted_answer_finds_what_the_question_does_not(embedded, service):
    assert "opsec/kitchen.md" not in column(embedded.find(VAGUE), "path")
    assert service.requests == []
    page = embedded.find(VAGUE, hyde=True)
    assert (page["results"][0]["path"], page["hypothetical"]) == ("opsec/kitchen.md", GUESS)
    ((path, key, body),) = service.requests
    assert (path, key, body["max_tokens"]) == ("/v1/messages", "made-up", 200)
    assert body["messages"] == [{"role": "user", "content": VAGUE}]


def test_a_callers_own_answer_needs_no_request(embedded, service):
    page = embedded.find(VAGUE, hypothetical=GUESS, hyde=True)
    assert (page["results"][0]["path"], service.requests) == ("opsec/kitchen.md", [])


def test_the_query_is_redacted_before_it_leaves(embedded, service):
    token = "ghp_" + "aB3dE6gH9jK2" * 3
    embedded.find(f"why is {token} refused", hyde=True)
    assert "refused" in str(service.requests) and token not in str(service.requests)


def test_later_pages_keep_the_first_draft(embedded, service):
    whole = embedded.find("heron", hyde=True, limit=6)["results"]
    first = embedded.find("heron", hyde=True, limit=3)
    service.reply = saying("Something else entirely.")
    second = embedded.find("heron", hyde=True, limit=3, cursor=first["next_cursor"])
    assert first["results"] + second["results"] == whole
    assert len(service.requests) == 2


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ((529, "{}"), "answered 529"),
        ((404, '{"message": "model: retired"}'), "model: retired"),
        ((401, "bad key made-up"), "bad key ..."),
        ((200, "<html>"), "could not be read"),
        ((200, '{"content": 5}'), "could not be read"),
        (saying(" "), "empty"),
        ("silent", "no reply within"),
        ("keyless", "ANTHROPIC_API_KEY"),
    ],
)
def test_a_failure_is_shown_and_the_query_searched_alone(
    embedded, service, monkeypatch, reply, reason
):
    if reply == "silent":
        monkeypatch.setattr(hyde, "TIMEOUT_SECONDS", 0.2)
        service.may_answer.clear()
    elif reply == "keyless":
        monkeypatch.delenv("ANTHROPIC_API_KEY")
    else:
        service.reply = reply
    page = embedded.find("recipe for bread", hyde=True)
    assert reason in page["notice"]
    assert page["results"] == embedded.find("recipe for bread")["results"]


def test_a_keyword_search_sends_nothing(plain, service):
    assert "no effect" in plain.find("dough", hyde=True)["notice"]
    assert service.requests == []


def test_an_overloaded_service_is_asked_again(embedded, service):
    service.first.append((529, "{}"))
    assert embedded.find(VAGUE, hyde=True)["hypothetical"] == GUESS


def test_the_model_is_a_setting(embedded, service):
    hyde.hypothesise(embedded.settings.overriding({"hyde.model": "a-later-one"}), VAGUE)
    assert service.requests[0][2]["model"] == "a-later-one"


def test_a_stale_certificate_file_is_named(embedded, service, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "gone.pem"))
    assert "SSL_CERT_FILE names" in embedded.find(VAGUE, hyde=True)["notice"]
