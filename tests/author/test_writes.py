"""What a write puts in the file, and what it refuses to touch."""

import codecs
import os
import stat
from hashlib import sha256

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldvault.author.edit.front_matter import block
from fieldvault.author.edit.splice import splice
from fieldvault.author.files import disk
from fieldvault.author.project import templates
from fieldvault.core.edits import Edit
from fieldvault.core.errors import BadInput, NotFound, VaultError
from fieldvault.core.text import decode
from fieldvault.pipeline.parse.markdown.front_matter import read_front_matter

FRONT = """---
# kept by hand
title: 'It''s "old"'
status: draft   # until reviewed
tags:
  - a
  - b
description: >
  folded
  text
nested:
  status: inner
empty:
---
"""


def test_create_writes_the_keys_in_order_and_adds_no_heading(notebook):
    notebook.create(
        "p/adrs/7", "\n\nBody.\n\n", title="ADR-7: Drop", tags=["a", "b, c"], summary="S"
    )
    day = templates.today()
    assert notebook.text("p/adrs/7.md") == (
        f'---\ntitle: "ADR-7: Drop"\ntype: research\nstatus: current\ndate: {day}\n'
        f'lastVerified: {day}\nsummary: S\ntags: [a, "b, c"]\n---\n\nBody.\n'
    )


def test_front_matter_in_a_new_body_joins_the_arguments(notebook):
    notebook.create("g", "---\ntitle: Other\nterms: [TTL]\n---\n## TTL", title="Words")
    fields = read_front_matter(notebook.text("g.md")).fields
    assert (fields["title"], fields["terms"]) == ("Words", ["TTL"])
    assert notebook.text("g.md").count("---") == 2


@settings(derandomize=True, database=None, max_examples=300)
@given(st.text(min_size=1) | st.text("01e.-_:#xob+ ,[]{}'\"\\\nnul", min_size=1, max_size=6))
def test_any_text_is_written_so_that_yaml_reads_it_back(text):
    fields = {"title": text, "tags": [text]}
    assert yaml.safe_load(block(fields)[4:-4]) == read_front_matter(block(fields)).fields == fields


@pytest.mark.parametrize("empty", ["type", "title", "body"])
def test_create_needs_a_type_a_title_and_a_body(notebook, empty):
    with pytest.raises(BadInput, match=f"`{empty}` is empty"):
        notebook.create("a", **{empty: " "})


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("keys", "old", "new"),
    [
        ("status: current", "status: draft ", "status: current "),
        ('tags: [a, b]\ntitle: It\'s "old"', "", ""),
        ("tags: [c]", "tags:\n  - a\n  - b", "tags: [c]"),
        ("description:", "description: >\n  folded\n  text\n", ""),
        ("# why\ntype: adr", "empty:\n", "empty:\n# why\ntype: adr\n"),
        ("empty:\nabsent:", "", ""),
    ],
)
def test_changing_one_key_changes_only_its_lines(notebook, line_end, keys, old, new):
    notebook.write("a.md", f"{FRONT}\nBody.\n".replace("\n", line_end))
    notebook.overwrite("a", f"---\n{keys}\n---\nBody.")
    assert notebook.text("a.md") == f"{FRONT.replace(old, new)}\nBody.\n".replace("\n", line_end)


@pytest.mark.parametrize("front", [FRONT, "", "---\ntitle: ADR-7: Drop Redis\n---\n"])
def test_a_body_alone_leaves_the_front_matter_as_it_is(notebook, front):
    notebook.write("a.md", f"{front}Old.\n")
    notebook.overwrite("a", "New.")
    assert notebook.text("a.md") == f"{front}New.\n"


def test_a_note_without_front_matter_or_body_gains_both(notebook):
    notebook.write("a.md", "")
    notebook.overwrite("a", "---\ntitle: A\n---\nNew.")
    assert notebook.text("a.md") == "---\ntitle: A\n---\n\nNew.\n"


def test_a_merge_that_would_change_other_keys_is_refused(notebook):
    notebook.write("a.md", "---\nowner: &me Ada\nreviewer: *me\n---\nBody.\n")
    with pytest.raises(BadInput, match="anchors"):
        notebook.overwrite("a", "---\nowner: Bo\n---\nBody.")


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + b"# T\r\n\r\nfirst\r\nmixed\nlast\r\n\r\n",
        b"# T\n\nfirst caf\xe9\nna\xefve \x00 with a stray byte\nlast",
        "# T\r\n\r\nfirst 🔥\r\nkept\r\nlast\r\n".encode("utf-16"),
    ],
)
def test_writing_back_what_was_read_changes_only_the_edited_words(notebook, data):
    file = notebook.write("a.md", data)
    encoding = "utf-16-le" if data.startswith(codecs.BOM_UTF16_LE) else "utf-8"
    read = decode(data).replace("\0", "\ufffd")
    reply = notebook.overwrite("a", read.replace("first", "1st").replace("last", "end"))
    for old, new in [("first", "1st"), ("last", "end")]:
        data = data.replace(old.encode(encoding), new.encode(encoding))
    assert file.read_bytes() == data
    assert reply["note"]["revision"] == sha256(data).hexdigest()


@settings(derandomize=True, database=None, max_examples=500)
@given(
    st.sampled_from([b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE]),
    st.lists(st.sampled_from(b"a \r\n\x00\xe2\x82\xac\xd8\xdc\xf0"), max_size=24).map(bytes),
    st.data(),
)
def test_an_insertion_lands_between_the_right_bytes_of_any_file(mark, body, draw):
    if mark in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        body = body[: len(body) // 2 * 2]
    text = decode(mark + body)
    place = draw.draw(st.integers(0, len(text)))
    result = splice(mark + body, [Edit(place, place, "Z")])
    assert decode(result) == f"{text[:place]}Z{text[place:]}"
    assert splice(result, [Edit(place, place + 1, "")]) == mark + body


@pytest.mark.parametrize(
    "name", ["on call", "on-call", "on_call", "🔥", "v1.2", "C# (why?)", "e\u0301"]
)
def test_any_note_that_can_be_read_can_be_edited(notebook, name):
    others = [notebook.write(f"{each}.md", "# T\n") for each in ("on call", "on-call", "on_call")]
    file = notebook.write(f"{name}.md", "# T\n")
    notebook.append(name.replace("e\u0301", "é"), ["T"], "New.")
    assert {each for each in [*others, file] if b"New." in each.read_bytes()} == {file}


@pytest.mark.parametrize(
    ("note_id", "cause"),
    [
        ("../out", "inside the vault"),
        ("p/../../out", "inside the vault"),
        ("{folder}/out", "inside the vault"),
        ("p//a", "inside the vault"),
        ("", "inside the vault"),
        ("team/a", "symbolic link"),
        ("loop/a", "symbolic link"),
        ("dangling", "symbolic link"),
        (".trash/a", "hidden"),
        ("drafts/a", "index.ignore"),
        ("README", "not a note"),
        ("Taken", "taken already exists"),
        ("taken.md/a", "not a folder"),
        ("a#b", "cannot have '#'"),
        ("a\nb", "cannot have"),
        ("é" * 200, "longer than"),
    ],
)
def test_a_note_is_never_made_where_it_would_not_be_indexed(notebook, note_id, cause):
    notebook.configure('[index]\nignore = ["drafts/"]')
    notebook.write("taken.md", "Mine.")
    (notebook.folder / "outside").mkdir()
    (notebook.notes / "team").symlink_to(notebook.folder / "outside")
    (notebook.notes / "loop").symlink_to(".")
    (notebook.notes / "dangling.md").symlink_to(notebook.folder / "outside" / "new.md")
    before = notebook.tree()
    with pytest.raises(BadInput, match=cause):
        notebook.create(note_id.format(folder=notebook.folder), "See [[stub]].")
    assert notebook.tree() == before


def test_a_linked_note_is_not_edited_even_when_links_are_indexed(notebook):
    notebook.configure("[index]\nfollow_symlinks = true")
    outside = notebook.folder / "outside.md"
    outside.write_text("Theirs.")
    (notebook.notes / "a.md").symlink_to(outside)
    with pytest.raises(BadInput, match="symbolic link"):
        notebook.overwrite("a", "Mine.")
    assert outside.read_text() == "Theirs."


def test_a_missing_note_is_not_made_by_an_edit(notebook):
    notebook.write("log.md", "Text.")
    with pytest.raises(NotFound, match="Note not found: Log"):
        notebook.overwrite("Log", "New.")


def test_a_file_in_another_format_is_never_written(notebook):
    notebook.write("plan.org", "# T  \n[[a]]\n")
    notebook.write("a.md", "Text.")
    for write in (
        lambda: notebook.overwrite("plan.org", "New."),
        lambda: notebook.append("plan.org", ["T"], "New."),
        lambda: notebook.replace("plan.org", ["T"], "New."),
        lambda: notebook.move("plan.org", "plan"),
        lambda: notebook.create("plan.org"),
        lambda: notebook.move("a", "plan.org"),
    ):
        with pytest.raises(BadInput, match="not Markdown"):
            write()
    assert notebook.move("a", "b")["updatedNotes"] == []
    assert notebook.text("plan.org") == "# T  \n[[a]]\n"


def test_a_stale_revision_is_refused(notebook):
    revision = notebook.create("a")["note"]["revision"]
    notebook.overwrite("a", "Second.", expectedRevision=revision)
    with pytest.raises(BadInput, match="has changed"):
        notebook.overwrite("a", "Third.", expectedRevision=revision)
    assert notebook.text("a.md").endswith("Second.\n")


def test_an_edit_keeps_the_mode_and_a_new_note_follows_the_umask(notebook):
    old = notebook.write("old.md", "Text.")
    old.chmod(0o640)
    umask = os.umask(0o002)
    try:
        notebook.overwrite("old", "See [[p/new]].")
    finally:
        os.umask(umask)
    paths = [old, notebook.notes / "p", notebook.notes / "p/new.md"]
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o640, 0o775, 0o664]


@pytest.mark.parametrize(
    ("data", "mode", "cause"),
    [(b"Text.", 0o444, "read-only"), ("Text.".encode("utf-16-le"), 0o644, "byte-order mark")],
)
def test_a_file_that_cannot_be_written_safely_is_left(notebook, data, mode, cause):
    notebook.write("a.md", data).chmod(mode)
    before = notebook.tree()
    with pytest.raises(BadInput, match=cause):
        notebook.overwrite("a", "See [[stub]].")
    assert notebook.tree() == before


def test_a_note_may_not_grow_past_what_is_indexed(notebook):
    notebook.configure("[index]\nmax_file_bytes = 50")
    notebook.write("a.md", "# T\n" + "x" * 40)
    with pytest.raises(BadInput, match="limit of 50 bytes"):
        notebook.append("a", ["T"], "y" * 10)


def test_a_full_disk_at_the_last_stub_undoes_the_whole_write(notebook, monkeypatch):
    notebook.write("a.md", "Text.")
    before = notebook.tree()

    def sync(partial):
        if b"Second" in partial.read_bytes():
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(disk, "sync", sync)
    with pytest.raises(OSError, match="No space"):
        notebook.overwrite("a", "[[p/first]] [[q/second]]")
    assert notebook.tree() == before


def test_an_editor_that_saves_during_a_write_wins(notebook, monkeypatch):
    file = notebook.write("a.md", "Text.")
    monkeypatch.setattr(disk, "sync", lambda _: file.write_text("Typed."))
    with pytest.raises(VaultError, match="Another program"):
        notebook.overwrite("a", "Mine.")
    assert notebook.tree() == {notebook.notes: False, file: b"Typed."}


def test_content_without_a_body_suits_only_a_note_that_has_none(notebook):
    notebook.write("card.md", "---\nrating: 5\n---")
    notebook.write("essay.md", "---\nrating: 5\n---\nText.")
    notebook.overwrite("card", "---\nrating: 6\n---\n")
    assert notebook.text("card.md") == "---\nrating: 6\n---"
    with pytest.raises(BadInput, match="no body"):
        notebook.overwrite("essay", "---\nrating: 6\n---\n")


def test_a_new_name_is_plain_but_may_go_in_any_folder_that_exists(notebook):
    for note_id in ("bad id!", "-flag", "R&D/plan"):
        with pytest.raises(BadInput, match="not valid"):
            notebook.create(note_id)
    notebook.write("R&D/old.md", "Text.")
    assert notebook.create("R&D/on call 2.0")["note"]["id"] == "R&D/on call 2.0"
