import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import pytest

from fieldvault.serve.web.nodes import text_in
from fieldvault.serve.web.reading import note_page
from fieldvault.serve.web.searching import search_page
from fieldvault.serve.web.server import listen
from tests.serve.web.site import NOTES, PICTURE, fill, serving, started
from tests.support import REPOSITORY, Workspace


def test_notes_are_listed_by_title_and_by_tag(client):
    notes = client.get("/api/notes", params={"tag": "ops"}).json()
    assert [note["id"] for note in notes] == ["runbooks/backup", "overview"]
    assert {"path", "links", "size", "wordCount", "frontmatter", "lastModified"} < set(notes[0])
    assert len(client.get("/api/notes").json()) == 6
    tags = client.get("/api/tags").json()
    assert tags == sorted(tags) and {"ops", "storage"} <= set(tags)


@pytest.mark.parametrize("spelling", ["adrs/cache", "adrs%2Fcache"])
def test_a_note_comes_with_its_content(client, spelling):
    assert client.get(f"/api/notes/{spelling}").json()["content"] == NOTES["adrs/cache.md"]


@pytest.mark.parametrize("name", ["absent", "..%2Fconfig.toml", "%00", "%ff"])
def test_an_unknown_note_is_not_found(client, name):
    reply = client.get(f"/api/notes/{name}")
    assert (reply.status_code, reply.json()) == (404, {"error": "Note not found"})


def test_search_gives_every_hit_with_its_relevance(client):
    hits = client.get("/api/search?q=rsync").json()
    assert {hit["id"] for hit in hits} == {"runbooks/backup", "adrs/cache"}
    assert hits[0]["relevance"] >= hits[1]["relevance"] > 0
    assert client.get("/api/search?q=+").json() == client.get("/api/search").json() == []


def test_the_graph_holds_resolved_links_only(client):
    graph = client.get("/api/graph").json()
    assert len(graph["nodes"]) == 6
    assert [(edge["source"], edge["target"]) for edge in graph["edges"]] == [
        ("overview", "adrs/cache"),
        ("overview", "runbooks/backup"),
        ("runbooks/backup", "overview"),
    ]


def test_requests_at_once_all_get_the_same_answer(client):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(client.get, ["/ui/search?q=paragraph"] * 24))
    assert {(reply.status_code, reply.text) for reply in replies} == {(200, replies[0].text)}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.rebound.example"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
    ],
)
def test_only_this_machine_s_own_page_is_answered(client, headers, status):
    reply = client.get("/api/tags", headers=headers)
    assert reply.status_code == status
    assert "default-src 'none'" in reply.headers["content-security-policy"]


def test_what_is_too_large_or_malformed_is_refused_by_name(client):
    assert client.get("/", params={"q": "x" * 20_000}).status_code == 414
    assert client.post("/api/reindex", content=b"x" * 5_000).status_code == 413
    assert "1,000 characters" in client.get("/ui/search", params={"q": "x" * 1001}).json()["error"]
    assert client.get("/ui/search?q=a&after=soon").status_code == 400
    assert client.get("/ui/changes?from=99").status_code == 404
    assert "whole number" in client.get("/ui/timeline?shown=-1").json()["error"]
    assert "must be a date" in client.get("/ui/timeline?day=soon").json()["error"]
    assert client.get("/ui/conversation?at=command:1").status_code == 404
    assert client.get("/ui/command?reference=chunk:1").status_code == 404


def test_no_file_but_a_picture_among_the_sources_is_sent(workspace):
    (workspace.folder / "private.gif").write_bytes(PICTURE)
    (workspace.notes / "linked.gif").symlink_to(workspace.folder / "private.gif")
    fill(workspace, {"a.md": "text", "own.gif": PICTURE, ".trash/old.gif": PICTURE})
    refused = ["../private.gif", workspace.folder / "private.gif", "linked.gif", ".trash/old.gif"]
    with serving(workspace.settings) as address, httpx2.Client(trust_env=False) as client:
        own, *others = (
            client.get(f"{address}/ui/image?source=0&path={path}").status_code
            for path in ["own.gif", "a.md", "%00.gif", *refused]
        )
    assert (own, set(others)) == (200, {404})


def test_hits_from_history_and_from_another_vault_can_be_used(workspace, tmp_path_factory):
    other = Workspace(tmp_path_factory.mktemp("other"))
    fill(other, {"far.md": "Try rsync, as in [[near]].", "near.md": "text"})
    fill(workspace, {"a.md": "text"})
    (workspace.folder / ".bash_history").write_text("rsync -a here there\n")
    workspace.run("history", "index", workspace.folder / ".bash_history")
    workspace.run("federation", "add", "team", other.store)
    hits = {hit["kind"]: hit for hit in search_page(workspace.vault, {"q": "rsync"})["hits"]}
    assert text_in(hits["history"]["body"]) == "rsync -a here there"
    assert hits["passage"]["href"] == "/note/far?q=rsync&line=1&vault=team"
    links = note_page(workspace.vault, {"note": "far", "vault": "team"})["links"]
    assert [link["href"] for link in links] == ["/note/near?vault=team"]


def test_every_view_reads_a_store_of_the_first_release(workspace):
    shutil.copytree(REPOSITORY / "tests/fixtures/format-1-full", workspace.store)
    with (
        serving(workspace.settings) as address,
        httpx2.Client(base_url=f"{address}/ui/", timeout=60, trust_env=False) as client,
    ):
        note = client.get("library").json()["notes"][0]["id"]
        hits = client.get("search?kind=history").json()["hits"]
        hits += client.get("search?kind=command").json()["hits"]
        views = ["state", "lint", "snapshots", "timeline", "conversations", f"note?note={note}"]
        views += [hits[0]["href"][1:], *(f"command?reference={hit['reference']}" for hit in hits)]
        assert [view for view in views if client.get(view).status_code != 200] == []


@contextmanager
def client_of(*command, **env):
    with (
        started(*command, **env) as address,
        httpx2.Client(base_url=address, timeout=120, trust_env=False) as client,
    ):
        yield client


@pytest.mark.parametrize(
    ("flags", "env", "status"),
    [
        ([], {}, 403),
        (["--allow-write"], {}, 200),
        (["--allow-write"], {"VAULT_READONLY": "1"}, 403),
    ],
)
def test_vault_web_builds_only_when_allowed(workspace, flags, env, status):
    fill(workspace, {"a.md": "first"})
    workspace.write("b.md", "second")
    with client_of("vault", "web", "--port", 0, *flags, **env) as client:
        assert client.post("/api/reindex").status_code == status
        assert len(client.get("/api/notes").json()) == (2 if status == 200 else 1)


def test_the_launcher_indexes_its_folder_and_follows_edits(workspace):
    workspace.write("a.md", "first")
    with client_of("claude-code-vault", "serve", "--vault", workspace.notes, PORT="0") as client:
        assert client.base_url.port != 4001
        built = client.post("/api/reindex").json()
        assert built["totalNotes"] == 1 and built["lastIndexed"].endswith("Z")
        workspace.write("b.md", "second")
        give_up = time.monotonic() + 120
        while client.get("/api/notes/b").status_code != 200:
            assert time.monotonic() < give_up
            time.sleep(0.1)


def test_a_port_in_use_is_named(workspace):
    with listen(0) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in workspace.run("web", "--port", port, status=1).stderr
