import hashlib

import pytest

from fieldvault.core.errors import BadInput, NotFound
from tests.serve.library import asker, fence


def first_reference(ask, tool, query):
    return ask(tool, query=query)["results"][0]["reference"]


def test_a_hit_near_its_heading_reads_as_the_whole_section(ask, library):
    page = ask("read_context", reference=first_reference(ask, "search_commands", "sqlmap"))
    file = library.notes / page["source"]["path"]
    lines = file.read_text().split("\n")
    assert lines[page["source"]["line_start"] - 2] == "## Foothold"
    assert page["content"].startswith("The login form")
    assert page["content"].endswith("--batch\n```")
    assert page["source"]["image_references_present"]
    assert page["source"]["indexed_revision"] == hashlib.sha256(file.read_bytes()).hexdigest()
    assert (page["source_status"], page["evidence_only"]) == ("current", True)


def test_sections_of_one_name_stay_apart(ask):
    page = ask("read_context", reference=first_reference(ask, "search_knowledge", "breakwater"))
    assert page["content"] == "Second notes, on the breakwater."


def test_a_hit_deep_in_a_section_is_read_from_there_and_leads_to_the_rest(ask, library):
    reference = first_reference(ask, "search_commands", "tcpdump")
    page = ask("read_context", reference=reference, max_chars=500)
    assert "the albatross appears" in page["content"]
    assert "$ tcpdump -i eth0" in page["content"]

    source = page["source"]
    lines = (library.notes / "long.md").read_text().split("\n")
    assert page["content"] == "\n".join(lines[source["line_start"] - 1 :]).strip()
    there = ask(
        "read_context", reference=source["document_reference"], offset=source["document_offset"]
    )
    assert there["content"] == page["content"] + "\n"


def test_a_document_is_read_whole_by_following_offsets(ask, library):
    reference = ask("get_writeup_summary", filename="long.md")["writeup"]["reference"]
    text, offset = "", 0
    while offset is not None:
        page = ask("read_context", reference=reference, offset=offset, max_chars=3000)
        assert page["truncated"] == (page["next_offset"] is not None)
        text, offset = text + page["content"], page["next_offset"]
    assert text == (library.notes / "long.md").read_text()
    assert (page["source"]["section"], page["source"]["line_start"]) == (None, 1)
    assert ask("read_context", reference=reference, offset=10**9)["content"] == ""


def test_history_and_scripts_are_served_as_indexed(ask):
    page = ask("read_context", reference=first_reference(ask, "search_history", "rsync"))
    assert (page["content"], page["source_status"]) == ("rsync -a photos/ backup/", "indexed")
    assert page["source"]["section"] == "Indexed shell history"

    [hit] = ask("search_scripts")["results"]
    page = ask("get_script", script_id=str(hit["id"]))
    assert page["content"].startswith("from pwn import remote\n")
    assert (page["source_status"], page["source"]["language"]) == ("indexed", "python")
    with pytest.raises(NotFound):
        ask("get_script", script_id=1)


@pytest.mark.parametrize(
    "reference", ["", "chunk", "note:1", "chunk:-1", "chunk:1@2", "history:1@1.legacy", "chunk:٣"]
)
def test_a_malformed_reference_is_refused(ask, reference):
    with pytest.raises(BadInput, match="not a reference"):
        ask("read_context", reference=reference)


def test_the_file_decides_the_status_and_the_snapshot_the_text(workspace):
    file = workspace.write("a.md", f"# A\n\n## Scan\n\n{fence('nmap host')}")
    workspace.build()
    ask = asker(workspace)
    reference = first_reference(ask, "search_commands", "nmap")

    def status():
        page = ask("read_context", reference=reference)
        assert "nmap host" in page["content"]
        return page["source_status"]

    assert status() == "current"
    workspace.write("a.md", "# A\r\n\r\n## Scan\r\n\r\nGone.\r\n".encode("utf-16"))
    assert status() == "changed"
    workspace.write("a.md", "# A\n")
    assert status() == "section_unavailable"
    file.unlink()
    assert status() == "unavailable"


def test_an_old_reference_finds_the_same_thing_or_fails(workspace):
    workspace.write("a.md", f"## One\n\nThe heron.\n\n## Two\n\n{fence('nmap old', 'id')}")
    workspace.build()
    ask = asker(workspace)
    kept, dropped = (first_reference(ask, "search_commands", word) for word in ("id", "nmap"))
    passage = first_reference(ask, "search_knowledge", "heron")

    workspace.write("a.md", f"## One\n\nThe heron.\n\n## Two\n\n{fence('nmap new', 'id')}")
    workspace.build()
    assert "$ id" in ask("read_context", reference=kept)["content"]
    with pytest.raises(NotFound, match="No command"):
        ask("read_context", reference=dropped)
    with pytest.raises(NotFound, match="another version"):
        ask("read_context", reference=passage)
    assert "heron" in ask("read_context", reference=passage.partition("@")[0])["content"]
