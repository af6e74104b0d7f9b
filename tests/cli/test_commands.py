import json
import re
import sys

import pytest

from fieldvault.__main__ import main
from tests.cli.terminal import at_terminal
from tests.transcripts import Talks

pytestmark = pytest.mark.usefixtures("library")


def test_the_help_is_short_and_grouped_and_what_it_hides_still_runs(vault):
    listed = vault("--help").out.partition("\nSearch:\n")[2]
    names = re.findall(r"(?m)^  (\S+)", listed)
    assert names[:3] == ["find", "show", "open"]
    assert len(names) <= 20
    assert "..." not in listed
    assert "search" not in names
    assert "Tool: nmap" in vault("search", "nmap").out


@pytest.mark.parametrize("front", [[], ["--store", "elsewhere"]])
@pytest.mark.parametrize(
    ("words", "status", "start"),
    [
        ("search --limit x", 2, "Usage: "),
        ("notes search --limit x", 1, "Usage: "),
        ("notes frob", 1, "Usage: "),
        ("secret get", 1, "  error: usage: vault secret get"),
        ("secret frob", 1, "unknown command: frob\n"),
    ],
)
def test_a_group_fails_alike_whatever_stands_in_front(
    monkeypatch, capsys, front, words, status, start
):
    monkeypatch.setattr(sys, "argv", ["vault", *front, *words.split()])
    monkeypatch.setattr(sys.modules["__main__"], "__package__", "")  # click names us by argv then
    with pytest.raises(SystemExit) as ended:
        main()
    assert ended.value.code == status
    assert capsys.readouterr().err.startswith(start)


def test_a_number_names_a_hit_of_the_last_list(vault):
    assert "no hit 99" in vault("show", 99).err
    hits = json.loads(vault("find", "nmap", "--json").out)["results"]
    vault("find", "nmap")
    vault("find", "rsync", "--json")  # a script's search leaves the user's list alone
    for number in (1, len(hits)):
        shown = json.loads(vault("show", number, "--json").out)
        assert shown["reference"] == hits[number - 1]["reference"].partition("@")[0]
    assert vault("show", 0).status == 1


@pytest.mark.parametrize(
    ("words", "shown"),
    [("list", "boxes/Harbor (Easy).md"), ("list tags", "sqli"), ("status", "by words only")],
)
def test_list_and_status_say_what_is_indexed(vault, words, shown):
    assert shown in vault(*words.split()).out
    assert json.loads(vault(*words.split(), "--json").out)


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("stats", "writeups:\n  total: "),
        ("tags", "Tag  "),
        ("history stats", "total commands: "),
        ("history search rsync", "  rsync -a photos/"),
        ("notes export", "# Vault export"),
    ],
)
def test_a_terminal_gets_text_where_a_pipe_gets_json(vault, words, shown):
    assert shown in at_terminal(*words.split())
    assert json.loads(vault(*words.split()).out)


@pytest.mark.parametrize(
    ("visual", "editor", "said"),
    [
        ("echo visual", "echo editor", "visual /"),
        ("", "vi 'x", "The editor `vi 'x` cannot be read"),
    ],
)
def test_a_new_note_opens_in_the_editor_that_open_would_use(tmp_path, visual, editor, said):
    add = "notes", "--vault", tmp_path, "add", ".", "Title"
    assert said in at_terminal(*add, VISUAL=visual, EDITOR=editor)
    assert (tmp_path / "title.md").exists()


@pytest.mark.parametrize(
    ("limit", "count", "has_more"), [(1, 1, True), (2, 2, False), (3, 2, False)]
)
def test_a_list_of_conversations_says_when_it_is_cut(workspace, vault, limit, count, has_more):
    talks = Talks(workspace)
    for name in ("tides", "kiln"):
        talks.add(name, f"Tell me about the {name}.", "Gladly.")
    talks.index()
    listed = vault("conversations", "list", "-n", limit, "--json")
    assert (len(json.loads(listed.out)), "There are more" in listed.err) == (count, has_more)
