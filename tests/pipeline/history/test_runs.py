"""Runs with their circumstances: what is kept of them, and what can be asked."""

import time
from datetime import datetime

import pytest

from fieldvault.core.errors import BadInput
from fieldvault.schemas.tools.writeups import READ_CONTEXT
from fieldvault.serve.history.runs import counts_by_day, counts_by_folder, runs
from fieldvault.serve.search.scope import Scope
from fieldvault.serve.tools.toolsets import call
from tests.pipeline.history.helpers import EPOCH, Atuin, decoded, find, found, lines, zsh

DAY = 86_400


@pytest.fixture
def atuin(workspace):
    return Atuin(workspace)


@pytest.fixture
def busy(workspace, atuin):
    workspace.write(
        "deploy.md", "---\ndate: 2023-11-01\n---\n# Deploy\n\n```sh\n$ make dist\n```\n"
    )
    workspace.build()
    atuin.run(0, "make test", exit=2)
    atuin.run(5, "htop", session="b", cwd="/srv/shop-old")
    atuin.run(10, "git stash", cwd="/srv/shop/api/")
    atuin.run(20, "cargo check", exit=101, author="claude-code", kind=2)
    atuin.run(2 * DAY, "make test", cwd="/srv/blog")
    atuin.index()
    return workspace


def context(workspace, hit):
    page = call(READ_CONTEXT, workspace.vault, {"reference": hit["reference"]})
    return [[run["command"] for run in page[side]] for side in ("before", "after")], page


def test_a_hit_carries_the_circumstances_of_the_latest_run_that_passes_the_filters(busy):
    keys = ("date", "cwd", "exit_status", "duration_ms", "host", "runner")

    def shown(**filters):
        return [find(busy, "test", kinds=["history"], **filters)["results"][0][key] for key in keys]

    assert shown() == ["2023-11-16T22:13:20+00:00", "/srv/blog", 0, 1500, "deck", "user"]
    assert shown(outcome="failure")[:3] == ["2023-11-14T22:13:20+00:00", "/srv/shop", 2]


@pytest.mark.parametrize(
    ("filters", "commands"),
    [
        ({"kinds": ["history"]}, ["make test", "cargo check", "git stash", "htop"]),
        ({"cwd": "/srv/shop/"}, ["cargo check", "git stash", "make test"]),
        ({"outcome": "failure"}, ["cargo check", "make test"]),
        ({"outcome": "success", "cwd": "/srv/shop"}, ["git stash"]),  # of one and the same run
        ({"runner": "assistant"}, ["cargo check"]),
        ({"runner": "Claude-Code"}, ["cargo check"]),
        ({"runner": "user", "outcome": "failure"}, ["make test"]),
        ({"after": "2023-11-15", "before": "2023-11-15"}, []),  # between two runs of `make test`
        ({"tool": "make"}, ["make test", "make dist"]),
    ],
)
def test_filters_and_no_words_list_the_newest_first(busy, filters, commands):
    assert found(busy, **filters) == commands


def test_a_listing_pages_and_needs_a_filter(busy):
    first = find(busy, after="2023", limit=2)
    rest = find(busy, after="2023", cursor=first["next_cursor"])
    assert [hit["path"] for hit in first["results"] + rest["results"]] == [
        *["atuin.db"] * 4,
        "deploy.md",
    ]
    with pytest.raises(BadInput, match="empty"):
        find(busy)


def test_the_command_line_takes_a_relative_folder_and_shows_the_neighbours(workspace, atuin):
    for second, command in enumerate(["git pull", "make tset", "make test"]):
        atuin.run(second, command, exit=2 * ("tset" in command), cwd=str(workspace.notes))
    atuin.index()
    listed = workspace.run("find", "--cwd", ".", "--outcome", "failure", cwd=workspace.notes).stdout
    assert "make tset" in listed and "make test" not in listed
    shown = workspace.run("show", "1").stdout
    assert shown.index("git pull") < shown.rindex("make tset") < shown.index("make test")
    assert "exit 2" in shown


@pytest.mark.parametrize("query", ["rsync", "rsync photos", "rsync photos backup"])
def test_a_command_that_worked_ranks_above_its_failed_twin(workspace, atuin, query):
    for second in range(30):
        atuin.run(second, f"make target{second}")
    atuin.run(40, "rsync -a --progress photos backup")
    atuin.run(41, "rsync photos backup", exit=23)
    atuin.index()
    assert found(workspace, query) == ["rsync -a --progress photos backup", "rsync photos backup"]


def test_context_is_what_the_same_terminal_ran_around_the_run_that_was_found(busy):
    (hit,) = find(busy, "test", outcome="failure")["results"]
    sides, page = context(busy, hit)
    assert sides == [[], ["git stash", "cargo check", "make test"]]
    assert (page["content"], page["run"]["exit_status"]) == ("make test", 2)
    (hit,) = find(busy, "test", kinds=["history"])["results"]
    assert context(busy, hit)[0] == [["make test", "git stash", "cargo check"], []]


def test_undated_history_is_in_the_order_typed_with_the_latest_first(workspace, shell):
    typed = [f"make {word}" for word in ("one", "two", "three", "four", "two")]
    shell.index(lines(*typed))
    shell.append(lines("make one"))
    shell.build()
    newest_first = ["make one", "make two", "make four", "make three"]
    assert [*shell.records()] == found(workspace, kinds=["history"]) == newest_first
    hit = find(workspace, "four")["results"][0]
    assert context(workspace, hit)[0] == [typed[:3], ["make two", "make one"]]


def test_the_timeline_counts_a_run_once_and_by_the_local_day(busy, shell, monkeypatch):
    shell.index(zsh((1, "make test"), (30, "make test")) + "make undated\n")  # the first is atuin's
    snapshot, everything = busy.vault.snapshot(), Scope()
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC-2")
        time.tzset()
        days = counts_by_day(snapshot, everything)
    time.tzset()
    assert days == {"2023-11-15": 5, "2023-11-17": 1}
    assert counts_by_folder(snapshot, Scope(cwd="/srv/shop")) == {
        "/srv/shop": 2,
        "/srv/shop/api": 1,
    }
    page = runs(snapshot, Scope(tool="make"), limit=3, offset=1)
    assert [(run["command"], run["exit_status"]) for run in page] == [
        ("make test", None),
        ("make test", 2),
        ("make undated", None),
    ]


def test_a_running_command_gets_its_status_when_it_ends(workspace, atuin):
    atuin.run(0, "make release", exit=-1)
    atuin.run(1, "make docs")
    atuin.index()
    assert found(workspace, outcome="failure") == []
    atuin.execute("UPDATE history SET exit = 2 WHERE exit = -1")
    assert found(workspace, outcome="failure") == ["make release"]
    atuin.build()
    assert found(workspace, outcome="failure") == ["make release"]
    assert atuin.counts() == {"make docs": 1, "make release": 1}


@pytest.mark.parametrize("how", ["DELETE FROM history", "UPDATE history SET deleted_at = 1"])
def test_a_row_deleted_from_atuin_is_forgotten_too(workspace, atuin, how):
    atuin.run(0, "make docs")
    atuin.run(1, "unlock kelpforest")
    atuin.index()
    atuin.execute(f"{how} WHERE command LIKE 'unlock%'")
    atuin.run(2, "make test")  # which may take the deleted row's number
    name = atuin.build().snapshot
    assert [*atuin.counts()] == ["make test", "make docs"]
    assert "kelpforest" not in decoded(
        workspace.store / "kept", workspace.store / "snapshots" / name
    )


def test_an_atuin_database_that_was_reset_costs_nothing(atuin, capsys):
    for second in range(12):
        atuin.run(second, f"make target{second}")
    atuin.index()
    atuin.execute("DELETE FROM history")
    atuin.run(99, "make new")
    atuin.build()
    assert len(atuin.counts()) == 13
    assert "12 runs are gone" in capsys.readouterr().err


def test_a_secret_in_a_folder_s_name_is_masked_by_old_rules_and_new(workspace, atuin):
    token = "gh" + "p_" + "Kelp9Tide4" * 3 + "Quay7z"
    atuin.run(0, "make", cwd=f"/srv/{token}")
    atuin.run(1, "make docs", cwd="/srv/qzxvrk4471")
    atuin.index()
    assert token.lower() not in decoded(workspace.store)
    workspace.configure("[[redaction.rules]]\nname = 'door'\npattern = 'qzxvrk[0-9]+'\n")
    atuin.build()
    assert find(workspace, "docs")["results"][0]["cwd"] == "/srv/{REDACTED}"
    workspace.run("history", "rewrite", "--confirm")
    assert "qzxvrk" not in decoded(workspace.store)


@pytest.mark.parametrize(
    ("question", "commands"),
    [
        ("what did I run on {:%d %B}?", ["cargo check", "git stash", "htop", "make test"]),
        ("What did I do on {:%Y-%m-%d}", ["cargo check", "git stash", "htop", "make test"]),
        ("which git commands did I type on {:%B %d, %Y}", ["git stash"]),
    ],
)
def test_a_question_about_a_day_lists_what_was_run_on_it(busy, question, commands):
    day = datetime.fromtimestamp(EPOCH)
    page = find(busy, question.format(day))
    assert [hit["snippet"] for hit in page["results"]] == commands
    assert page["notice"] == f"These are from {day:%Y-%m-%d}."


def test_a_day_on_which_nothing_was_run_is_searched_as_words(busy):
    assert "make dist" in found(busy, "how did I run the deploy on 3 March")
    assert "No run is from `3 March`" in find(busy, "what did I run on 3 March")["notice"]
