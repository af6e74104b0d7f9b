import hashlib
import json
import os
from unicodedata import normalize

import pytest

from fieldvault.core.errors import BadInput, NotFound
from fieldvault.pipeline.build import build
from fieldvault.serve.notes.note import find_note
from fieldvault.serve.notes.operations import OPERATIONS
from fieldvault.serve.notes.records import note_record

PASSWORD = "ghp_" + "Zx8Qw3Er7Ty1Ui5Op9As2Df6Gh4Jk0LmNbVc"
FILES = {
    "README.md": "Not a note.",
    ".trash/old.md": "Thrown away. [[p/target]]",
    "p/target.md": "---\naliases: [The Goal]\n---\n# Target\n\n## Part\n\nText. [[#Part]]\n",
    "p/source.md": (
        '---\nsee: "[[on call]]"\n---\n[[target]] [[target]] [[p/target#Part|x]] [[nowhere]]\n\n'
        "![[map.png]] ![shot](shot.png) [md](../on%20call.md) [web](https://example.org/a.md)\n\n"
        "`[[inline]]`\n\n~~~\n[[fenced]]\n~~~\n"
    ),
    "by-alias.md": "| a |\n|---|\n| [[the goal\\|label]] |\n",
    "by-embed.md": "![[TARGET]]",
    "by-markdown.md": "[it](p/target.md#part)",
    "adr.md": "---\ntitle: ADR-7: Drop Redis\ntype: adr\ntags: [cache, db]\nx: 1\n---\nA #café\n",
    "windows.md": b"\xef\xbb\xbf---\r\nstatus: deprecated\r\n"
    b"lastVerified: 2026-01-02\r\n---\r\nOld\r\n",
    "on call.md": "space",
    "on-call.md": "hyphen",
    "on_call.md": "underscore",
    "🔥.md": "fire",
    normalize("NFD", "résumé.md"): "decomposed",
    "secret.md": f"The token is {PASSWORD} today.\n",
    "glossary.md": (
        "---\ntype: glossary\nsummary: Our words\n"
        "terms: [hold, C++, Lane metres, 数据库, Quay]\n---\n"
        f"## Hold\n\nSpace kept.\n\n## Manifest\n\n{'long ' * 100}\n\n## X\n\nToo short.\n"
    ),
    "jargon.md": "A HOLD, in C++, on lane\nmetres of the manifest x. 这个数据库很大",
    "no-jargon.md": "---\ntitle: Hold\n---\nhousehold `hold` [[glossary|hold]]\n\n    manifest\n",
}


@pytest.fixture(scope="module")
def notes(folder_of):
    return folder_of(FILES).build()


def test_links_are_listed_once_as_written_with_the_ids_behind_them(notes):
    note = notes.read(id="p/source")
    assert note["links"] == ["on call", "target", "p/target", "nowhere", "map.png", "../on call.md"]
    assert note["resolvedLinks"] == {
        "on call": "on call",
        "target": "p/target",
        "p/target": "p/target",
        "../on call.md": "on call",
    }
    assert notes.related(id="p/source")["forwardLinks"] == note["links"]


def test_every_kind_of_link_makes_one_backlink(notes):
    related = notes.related(id="p/target")
    assert related["backlinks"] == ["by-alias", "by-embed", "by-markdown", "p/source"]
    assert related["forwardLinks"] == []


@pytest.mark.parametrize("note_id", ["on call", "on-call", "on_call", "🔥"])
def test_similar_and_unusual_names_are_separate_notes(notes, note_id):
    assert notes.read(id=note_id)["content"] == FILES[f"{note_id}.md"]


def test_an_id_may_be_typed_in_either_unicode_form(notes):
    assert notes.read(id=normalize("NFC", "résumé"))["content"] == "decomposed"


@pytest.mark.parametrize("note_id", ["P/target", "target", "README", ".trash/old", "../x", ""])
def test_only_an_exact_id_is_a_note(notes, note_id):
    with pytest.raises(NotFound) as refusal:
        notes.read(id=note_id)
    assert str(refusal.value) == f"Note not found: {note_id}"


def test_front_matter_loads_though_it_is_invalid_or_saved_on_windows(notes):
    adr, windows = notes.read(id="adr"), notes.read(id="windows")
    assert (adr["title"], adr["type"]) == ("ADR-7: Drop Redis", "adr")
    assert adr["tags"] == ["cache", "db", "café"]
    assert (windows["status"], windows["lastVerified"]) == ("deprecated", "2026-01-02")


def test_a_read_is_redacted_and_its_revision_is_that_of_the_file(notes):
    note = notes.read(id="secret")
    assert PASSWORD not in json.dumps(note)
    assert note["content"].startswith("The token is ")
    assert note["revision"] == hashlib.sha256(FILES["secret.md"].encode()).hexdigest()


def test_glossary_terms_in_prose_are_defined(notes):
    terms = {entry.pop("term"): entry for entry in notes.read(id="jargon")["resolvedTerms"]}
    assert list(terms) == ["hold", "C++", "Lane metres", "数据库", "Manifest"]
    assert terms["hold"] == {
        "definition": "Space kept.",
        "source": "glossary",
        "sectionHeading": "Hold",
    }
    assert (terms["C++"]["definition"], terms["C++"]["sectionHeading"]) == ("Our words", None)
    assert len(terms["Manifest"]["definition"]) <= 400
    assert terms["Manifest"]["definition"].endswith("…")


def test_terms_in_code_in_links_or_of_the_note_itself_are_not(notes):
    assert notes.read(id="no-jargon")["resolvedTerms"] == []
    assert notes.read(id="glossary")["resolvedTerms"] == []
    assert notes.read(id="jargon", resolveJargon=False)["resolvedTerms"] == []


def test_a_note_gets_the_first_twenty_terms_of_a_large_glossary(folder_of):
    terms = [f"term{number}" for number in range(500)]
    glossary = "---\ntype: glossary\n---\n" + "".join(f"## {term}\n" for term in terms)
    notes = folder_of({"glossary.md": glossary, "a.md": " ".join(terms[100:])}).build()
    assert [entry["term"] for entry in notes.read(id="a")["resolvedTerms"]] == terms[100:120]


def test_a_record_has_the_files_time_or_else_the_builds(folder_of):
    notes = folder_of({"p/adr.md": FILES["adr.md"]}).build()
    os.utime(notes.root / "p/adr.md", (0, 86400.25))
    snapshot = notes.vault.snapshot()
    record = note_record(snapshot, find_note(snapshot, "p/adr"))
    assert record["lastModified"] == "1970-01-02T00:00:00.250Z"
    assert (record["path"], record["size"], record["wordCount"]) == (
        "p/adr.md",
        len(FILES["adr.md"]),
        2,
    )
    assert set(record["frontmatter"]) == {"title", "type", "tags"}

    (notes.root / "p/adr.md").unlink()
    gone = note_record(snapshot, find_note(snapshot, "p/adr"))
    assert gone["lastModified"][:19] == snapshot.manifest["built_at"][:19]


def test_a_new_note_revives_a_link_in_a_note_that_did_not_change(folder_of):
    notes = folder_of({"a.md": "[[later]]"}).build()
    assert notes.read(id="a")["resolvedLinks"] == {}
    notes.write({"p/later.md": "Here."}).build()
    assert notes.read(id="a")["resolvedLinks"] == {"later": "p/later"}
    assert notes.read(id="p/later")["backlinks"] == ["a"]


def test_writeups_from_two_sources_are_notes_too_and_an_id_never_names_the_wrong_one(workspace):
    workspace.write("box.md", "---\nstatus: stale\n---\nFirst. [[tools]]")
    workspace.write("tools.md", "nmap")
    other = workspace.folder / "other"
    other.mkdir()
    (other / "box.md").write_text("Second.")
    build(workspace.settings, folders=[workspace.notes, other])
    read = next(op for op in OPERATIONS if op.tool.name == "vault_read")

    (first,) = read(workspace.vault, {"id": "tools"})["backlinks"]
    assert read(workspace.vault, {"id": first})["status"] == "stale"
    with pytest.raises(BadInput, match=f"Several sources hold box.md.*{first}"):
        read(workspace.vault, {"id": "box"})
