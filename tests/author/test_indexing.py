"""A write's effect on the store, and on other writers."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from fieldvault.core.errors import BadInput
from fieldvault.pipeline.build import build
from fieldvault.pipeline.store.promotion import previous, roll_back
from fieldvault.serve.notes.operations import OPERATIONS
from fieldvault.serve.snapshot.reader import Vault
from tests.mcp_client import stdio


def read(vault, tool, /, **arguments):
    [operation] = [each for each in OPERATIONS if each.tool.name == tool]
    return operation(vault, arguments)


def found(vault, query):
    return [hit["id"] for hit in read(vault, "vault_search", query=query)["results"]]


def test_a_write_returns_once_it_is_searchable(indexed):
    reply = indexed.create("p/a", "# A\n\nZeppelin, see [[p/b]].")
    assert (reply["searchable"], reply["warnings"]) == (True, [])
    assert found(indexed.vault, "zeppelin") == ["p/a"]
    stub = read(indexed.vault, "vault_read", id="p/b")
    assert stub["backlinks"] == ["p/a"]
    indexed.overwrite("p/b", "Airship.", expectedRevision=stub["revision"])
    indexed.move("p/b", "q/c")
    assert found(indexed.vault, "airship") == ["q/c"]
    assert read(indexed.vault, "vault_related", id="q/c")["backlinks"] == ["p/a"]


def test_an_edit_stays_when_the_gate_refuses_its_build(indexed):
    indexed.create("a", "Zeppelin.")
    failing = json.dumps([sys.executable, "-c", "raise SystemExit(3)"])
    indexed.configure(f"[gate]\ntest_command = {failing}")
    body = "Airship #blimp [[a]] ![](x.png)"
    refused = indexed.overwrite("a", body)
    assert not refused["searchable"] and "The edit is saved" in refused["warnings"][0]
    assert "Airship" in indexed.text("a.md") and found(indexed.vault, "airship") == []

    indexed.configure("")
    accepted = indexed.overwrite("a", body)
    assert accepted["searchable"]
    assert refused["note"] | {"lastModified": ""} == accepted["note"] | {"lastModified": ""}


def test_a_write_does_not_undo_a_rollback(indexed):
    indexed.create("a", "Zeppelin.")
    indexed.create("b", "# B")
    store = indexed.settings.store
    roll_back(store, held := previous(store))
    reply = indexed.append("b", ["B"], "Airship, as in [[b]].")
    assert "rollback" in reply["warnings"][0] and not reply["searchable"]
    assert (store.current(), reply["createdStubs"]) == (held, [])
    build(indexed.settings)
    assert found(indexed.vault, "airship") == ["b"]


@pytest.fixture
def two_sources(indexed, workspace):
    for source in ("labs", "work"):
        workspace.write(f"{source}/log.md", f"# Log\n\n{source}\n")
        workspace.write(f"{source}/{source}-only/a.md", "[[log]]")
    build(workspace.settings, folders=[workspace.notes / "labs", workspace.notes / "work"])
    return Vault(workspace.settings)


def test_in_a_store_of_several_sources_a_write_never_guesses(indexed, two_sources):
    def call(tool, **arguments):
        return indexed.call(tool, two_sources, **arguments)

    new = {"type": "adr", "title": "T", "body": "Text."}
    with pytest.raises(BadInput, match=r"`source`.*labs.*work"):
        call("create_note", id="top", **new)
    with pytest.raises(BadInput, match="Several sources"):
        call("write", id="log", content="Which?")
    call("create_note", id="top", source="work", **new)
    call("create_note", id="labs-only/b", **new)
    assert (indexed.notes / "work/top.md").exists()
    assert (indexed.notes / "labs/labs-only/b.md").exists()

    [twin] = [note for note in found(two_sources, "work") if note.startswith("log~")]
    edited = call("write", id=twin, content="Edited.")["note"]["id"]
    assert read(two_sources, "vault_read", id=edited)["content"] == "Edited.\n"
    assert call("move_note", id=edited, newId="diary")["updatedNotes"] == ["work-only/a"]
    assert indexed.text("labs/log.md") == "# Log\n\nlabs\n"


def test_vault_mcp_writes_only_when_allowed(workspace):
    workspace.write("a.md", "# A\n")
    workspace.build()
    with stdio("-m", "fieldvault", "mcp") as client:
        assert "vault_write" not in client.tools()
    with stdio("-m", "fieldvault", "mcp", "--allow-write") as client:
        client.answer("vault_append_section", id="a", headingPath=["A"], content="Zeppelin.")
        assert "Zeppelin." in client.answer("vault_read", id="a")["content"]
        assert "These exist" in client.refusal(
            "vault_replace_section", id="a", headingPath=["B"], content=""
        )


def test_four_servers_append_to_one_section_and_no_line_is_lost(indexed):
    """Two to a store, so that both the lock of a store and the one across stores are needed."""
    indexed.write("log.md", "# Log\n\n## Entries\n\n## End\n")
    stores = [indexed.folder / name for name in ("one", "one", "two", "two")]
    command = ("-m", "fieldvault", "notes", "--vault", indexed.notes, "mcp")

    def append_lines(server):
        for line in range(25):
            entry = {"headingPath": ["Log", "Entries"], "content": f"- {server}.{line}"}
            reply = clients[server].answer("vault_append_section", id="log", **entry)
            assert f"{entry['content']}\n" in reply["note"]["content"]

    with ExitStack() as servers, ThreadPoolExecutor(4) as pool:
        clients = [servers.enter_context(stdio(*command, VAULT_CACHE_DIR=s)) for s in stores]
        list(pool.map(append_lines, range(4)))
        indexed_text = clients[0].answer(
            "vault_append_section", id="log", headingPath=["Log", "End"], content="Done."
        )
    section = indexed.text("log.md").split("## ")[1]
    lines = [line for line in section.split("\n") if line.startswith("- ")]
    assert sorted(lines) == sorted(f"- {s}.{line}" for s in range(4) for line in range(25))
    assert indexed_text["searchable"]


def test_the_commands_write_what_the_tools_do(indexed, cli):
    def run(*arguments, text=None, **options):
        if text is not None:
            (indexed.folder / "input").write_bytes(text)
            arguments = (*arguments, "--file", indexed.folder / "input")
        return cli("--vault", indexed.notes, *arguments, **options)

    made = run("create", "a", "--type", "adr", "--title", "A", "--tag", "x", text=b"# A\n[[b]]")
    assert "Made the stub b" in made.out
    run("write", "a", text="# A\r\n## Old\r\n[[b]]".encode("utf-16"))
    run("append", "a", "A", text=b"## New")
    run("replace", "a", "A", "New", text=b"Text.")
    assert "has changed" in run("move", "b", "c", "--expected-revision", "0" * 64, status=1).err
    assert "Line 2" in run("write", "a", text=b"a\ncaf\xe9", status=1).err
    assert json.loads(run("move", "b", "c", "--json").out)["updatedNotes"] == ["a"]
    assert indexed.text("a.md").endswith(
        "tags: [x]\n---\n\n# A\n## Old\n[[c]]\n\n## New\n\nText.\n"
    )
