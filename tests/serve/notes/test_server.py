"""`claude-code-vault mcp`, driven over its pipes."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest

from fieldvault.pipeline.store.lock import build_lock
from tests.support import REPOSITORY, shared

CALLS = {
    "vault_search": {"query": "outbox"},
    "vault_semantic_search": {"query": "outbox", "tag": ["messaging"]},
    "vault_search_chunks": {"query": "outbox", "tag": "messaging"},
    "vault_search_chunks_with_context": {"query": "outbox", "depth": 2},
    "vault_read": {"id": "overview"},
    "vault_read_with_context": {"id": "overview"},
    "vault_list": {},
    "vault_related": {"id": "overview"},
    "vault_tour": {},
    "vault_outline": {},
    "vault_create_note": {"id": "new", "type": "adr", "title": "New", "body": "# New\n\nText."},
    "vault_write": {"id": "new", "content": "# New\n\n## Context\n\nOld."},
    "vault_append_section": {"id": "new", "headingPath": ["New"], "content": "More."},
    "vault_replace_section": {"id": "new", "headingPath": ["New", "Context"], "content": "Zebra."},
    "vault_lint": {},
}
_DESCRIBED = {"id", "title", "tags", "status", "type", "summary", "lastVerified"}
_CHUNK = {"noteId", "title", "headingPath", "chunkIdx", "text", "links", "similarity"}
ITEM_KEYS = {
    "vault_search": _DESCRIBED | {"relevance", "wordCount"},
    "vault_semantic_search": _DESCRIBED | {"similarity", "bestChunkHeading"},
    "vault_search_chunks": _CHUNK,
    "vault_list": _DESCRIBED | {"wordCount"},
    "vault_tour": {"id", "title", "summary", "type", "pageRank", "status"},
}


class Client:
    def __init__(self, process):
        self.process = process
        client = {"name": "test", "version": "1"}
        self.greeting = self.request(
            "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client
        )
        self.send({"method": "notifications/initialized"})

    def send(self, message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def request(self, method, **params):
        self.send({"id": 1, "method": method, "params": params})
        return json.loads(self.process.stdout.readline())["result"]

    def text(self, name, is_error=False, **arguments):
        result = self.request("tools/call", name=name, arguments=arguments)
        assert result.get("isError", False) == is_error, result
        (content,) = result["content"]
        return content["text"]

    def call(self, name, **arguments):
        return json.loads(self.text(name, **arguments))

    def until(self, condition, name, **arguments):
        for _ in range(600):
            if condition(reply := self.call(name, **arguments)):
                return reply
            time.sleep(0.1)
        pytest.fail(f"still {reply}")


@contextmanager
def serving(root, *flags, **variables):
    with subprocess.Popen(
        ["claude-code-vault", "mcp", *flags],
        env={**os.environ, "VAULT_DIR": str(root), **variables},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as process:
        try:
            yield Client(process)
            process.stdin.close()
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_all_fifteen_tools_keep_their_contract(folder_of):
    contract = json.loads(shared("compat/notes-tools.json").read_text())
    assert set(contract) == set(CALLS)
    with serving(folder_of(REPOSITORY / "examples" / "project").root) as client:
        assert client.greeting["serverInfo"]["name"] == "claude-code-vault"
        schemas = {t["name"]: t["inputSchema"] for t in client.request("tools/list")["tools"]}
        assert not {"$ref", "anyOf"} & set(json.dumps(schemas).split('"'))
        for name, arguments in CALLS.items():
            promised, schema = contract[name]["arguments"], schemas[name]
            required = {key for key, argument in promised.items() if argument["required"]}
            assert set(schema.get("required", ())) == required, name
            for key, argument in promised.items():
                offered = schema["properties"][key]
                assert offered["type"] == argument["type"], (name, key)
                assert offered.get("default") == argument["default"], (name, key)

            reply = client.call(name, **arguments)
            result = reply[0] if name == "vault_lint" else reply
            assert set(contract[name]["result_keys"]) <= set(result), name
            if name in ITEM_KEYS:
                assert ITEM_KEYS[name] <= set(reply["results"][0]), name

        assert client.call("vault_search", query="zebra")["results"][0]["id"] == "new"
        assert client.call("vault_read", id="new", traceId="x")["id"] == "new"
        assert "`limit`?" in client.text("vault_search", is_error=True, query="a", limt=1)
        assert 1500 < len(client.text("vault_list", maxChars=2000)) <= 2000
        assert client.text("vault_read", is_error=True, id="nope") == "Note not found: nope"
        assert client.text("vault_search", is_error=True, query=5).startswith("Tool error: ")


def test_the_handshake_does_not_wait_for_the_first_build(folder_of):
    notes = folder_of({"a.md": "apple"})
    lock = build_lock(notes.settings.store)
    lock.__enter__()
    with serving(notes.root, "--read-only") as client:
        assert len(client.request("tools/list")["tools"]) == 11
        assert notes.settings.store.current() is None
        lock.__exit__(None, None, None)
        assert client.call("vault_read", id="a")["content"] == "apple"


def test_closing_stdin_ends_a_server_that_is_still_waiting_to_build(folder_of):
    notes = folder_of({"a.md": "apple"})
    with build_lock(notes.settings.store), serving(notes.root) as client:
        client.send({"id": 2, "method": "tools/call", "params": {"name": "vault_list"}})
    assert client.process.returncode == 0


def test_the_server_follows_a_folder_through_its_whole_life(tmp_path):
    root = tmp_path / ".claude" / "vault"
    with serving(root, VAULT_QUERY_LOG="Yes") as client:
        assert "no notes folder" in client.text("vault_list", is_error=True)
        assert not root.exists()

        (tmp_path / "ready" / "many").mkdir(parents=True)
        for number in range(20):
            (tmp_path / "ready" / "many" / f"{number}.md").write_text(f"pear {number}")
        root.parent.mkdir()
        (tmp_path / "ready").rename(root)
        assert len(client.call("vault_list")["results"]) == 20

        (root / "new.md").write_text("quince")
        client.until(lambda reply: reply["results"], "vault_search", query="quince")

        (root / "many").rename(tmp_path / "many")
        refused = client.until(lambda reply: "warning" in reply, "vault_list")
        assert len(refused["results"]) == 21
        assert "--allow-shrink" in refused["warning"]
        assert "could not be indexed" in client.text("vault_lint", is_error=True)

        shutil.copytree(tmp_path / "many", root / "back")
        healed = client.until(lambda reply: "warning" not in reply, "vault_list")
        assert "back/0" in [item["id"] for item in healed["results"]]

        (root / ".vault-cache").rename(tmp_path / "lost")
        assert client.call("vault_search", query="quince")["results"]
    assert '"quince"' in (root / ".vault-cache" / "query-log.jsonl").read_text()
