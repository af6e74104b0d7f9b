"""What was typed since the last build is found, with no step in between and nothing written."""

import pytest

from fieldvault.pipeline.sources.history.forgetting import forget_history
from fieldvault.schemas.tools.find import FIND
from fieldvault.schemas.tools.history import SEARCH_HISTORY
from fieldvault.schemas.tools.writeups import READ_CONTEXT
from fieldvault.serve.history import fresh
from fieldvault.serve.tools.toolsets import call
from tests.pipeline.history.helpers import Atuin, find, found, lines, zsh

SECRET = "kelp" + "9042" + "forest"
FILLER = [f"make target{n}" for n in range(40)]


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_new_command_is_found_redacted_and_the_store_is_not_written(workspace, shell):
    shell.index(zsh(*enumerate(FILLER)))
    before = contents(workspace.store)
    shell.append(zsh((50, f"mysql -p{SECRET} shop"), (51, FILLER[0]), (52, "vault find mysql")))
    (hit,) = find(workspace, "mysql")["results"]
    assert (hit["snippet"], hit["date"]) == ("mysql -p{REDACTED} shop", "2023-11-14T22:14:10+00:00")
    assert found(workspace, SECRET) == []
    assert found(workspace, tool="mysql") == [hit["snippet"]]
    page = call(READ_CONTEXT, workspace.vault, {"reference": hit["reference"]})
    assert [page["before"][-1]["command"], page["after"][0]["command"]] == [FILLER[-1], FILLER[0]]
    seen = call(SEARCH_HISTORY, workspace.vault, {"limit": 3})["results"]
    assert [hit["occurrence_count"] for hit in seen] == [2, 1, 1]
    assert contents(workspace.store) == before
    shell.build()
    assert call(SEARCH_HISTORY, workspace.vault, {"limit": 3})["results"] == seen


@pytest.mark.parametrize("write", [lines, lambda *typed: zsh(*((len(c), c) for c in typed))])
@pytest.mark.parametrize(
    ("before", "left"), [(FILLER, FILLER), (FILLER, FILLER[9:]), (FILLER[:2],) * 2, (["ls"],) * 2]
)
def test_it_is_counted_once_whatever_the_shell_did_to_its_file(
    workspace, shell, write, before, left
):
    workspace.write("a.md", "# A\n")
    workspace.build()
    shell.index(write(*before))
    shell.write(write(*left, "make something-new"))
    hits = call(SEARCH_HISTORY, workspace.vault, {"limit": 100, "max_chars": 20_000})["results"]
    assert hits[0]["sanitized_command"] == "make something-new"
    assert [hit["occurrence_count"] for hit in hits] == [1] * len({*before, "new"} - {"ls"})


@pytest.mark.parametrize(
    "start", [": 1700000099:0;rsync -a pho", ": 1700000099:0;rsync -a pho\\\n"]
)
def test_a_half_written_entry_waits(workspace, shell, start):
    shell.index(zsh(*enumerate(FILLER)))
    shell.append(start)
    assert found(workspace, "rsync") == []
    shell.build()
    shell.append("tos backup\n")
    assert len(found(workspace, "rsync")) == 1
    shell.build()
    assert [text[-6:] for text in shell.records("rsync")] == ["backup"]


def test_one_reader_keeps_up_and_its_cursor_keeps_its_list(workspace, shell):
    shell.index(lines(*FILLER))
    vault, question = workspace.vault, {"kinds": ["history"], "limit": 2}

    def page(**more):
        answer = call(FIND, vault, question | more)
        return [hit["snippet"] for hit in answer["results"]], answer["next_cursor"]

    shell.append(lines("make a", "make b", "make c"))
    first, cursor = page()
    shell.append(lines("make d"))
    assert (first, page()[0]) == (["make c", "make b"], ["make d", "make c"])
    assert page(cursor=cursor)[0] == ["make a", FILLER[-1]]
    shell.build()
    assert page(cursor=cursor)[0] == ["make a", FILLER[-1]]


@pytest.mark.parametrize("rewritten", [FILLER, FILLER[9:]])
def test_what_was_forgotten_before_any_build_is_not_fresh_again(workspace, shell, rewritten):
    shell.index(lines(*FILLER))
    shell.append(lines(f"unlock {SECRET}"))
    (hit,) = find(workspace, "unlock")["results"]
    forget_history(workspace.settings, (hit["reference"],), confirm=True)
    shell.write(lines(*rewritten, f"unlock {SECRET}", "make docs"))
    assert (found(workspace, "unlock"), found(workspace, "docs")) == ([], ["make docs"])
    workspace.run("snapshot", "rollback")
    assert found(workspace, "unlock") == []


def test_past_the_limit_the_newest_are_searched_and_it_is_said(workspace, shell, monkeypatch):
    shell.index(lines(*FILLER))
    monkeypatch.setattr(fresh, "MOST_FRESH", 2)
    shell.append(lines("git a", "git b", "git c"))
    page = find(workspace, tool="git")
    assert [hit["snippet"] for hit in page["results"]] == ["git c", "git b"]
    assert "vault index" in page["notice"]


def test_a_database_is_as_fresh_as_a_file_and_rubbish_stops_no_search(workspace, shell):
    atuin = Atuin(workspace)
    atuin.run(0, "make docs")
    atuin.index()
    shell.index(lines(*FILLER))
    shell.file.write_bytes(bytes(range(256)) * 9)
    atuin.run(5, "make tset", exit=2)
    assert found(workspace, outcome="failure") == ["make tset"]
