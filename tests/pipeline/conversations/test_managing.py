"""`vault conversations list`, `forget`, `exclude` and `clear`, and exports."""

import zipfile

import pytest

from fieldvault.core.errors import NotFound
from fieldvault.pipeline.build import build
from fieldvault.pipeline.sources.conversations import managing


@pytest.fixture
def two(talks, workspace):
    workspace.write("a.md", "# A\n\nA note on gardens.\n")
    workspace.build()
    talks.add("work", "The merger with Zanzibar", *["More"] * 30, cwd="/srv/client/api")
    talks.add(
        "home", "Prune the roses", ("ls", "secateurs", 0), day="2025-04-01", cwd="/srv/client2"
    )
    talks.index()
    return talks


def test_list_shows_the_latest_first(two, workspace):
    latest, _ = workspace.json("conversations", "list")
    assert (latest["title"], latest["project"], latest["commands"]) == (
        "Prune the roses",
        "/srv/client2",
        1,
    )
    done = workspace.run("conversations", "list", "-n", "1")
    assert latest["reference"] in done.stdout and "Zanzibar" not in done.stdout
    assert "--limit" in done.stderr


def test_forget_previews_then_leaves_no_byte_and_the_conversation_stays_out(two, workspace):
    hit = two.find("zanzibar")[0]["reference"]
    assert "work.jsonl" in workspace.run("conversations", "forget", hit).stdout
    assert two.found("zanzibar")

    result = workspace.json("conversations", "forget", hit, "--confirm")

    assert len(result["snapshots_deleted"]) == 1  # the one from before conversations stays
    assert not two.holders("zanzibar")
    two.add("work", "Zanzibar again", cwd="/srv/client/api")
    (workspace.settings.store.state / "conversations.json").write_text("{")
    two.index()
    (workspace.settings.store.kept / "conversations.db").unlink()
    two.index()
    assert [*two.texts()] == ["home"]
    assert two.found("gardens") == ["a"]


def test_forget_takes_a_number_from_the_last_list(two, workspace):
    workspace.run("find", "zanzibar")
    workspace.run("conversations", "forget", "1", "--confirm")
    assert [*two.texts()] == ["home"]


def test_forget_takes_a_path_and_refuses_what_it_does_not_know(two, workspace):
    with pytest.raises(NotFound):
        managing.forget(
            workspace.settings, [str(two.folder / "home.jsonl"), "conversation:1"], confirm=True
        )
    assert len(two.texts()) == 2
    managing.forget(workspace.settings, [str(two.folder / "home.jsonl")], confirm=True)
    assert [*two.texts()] == ["work"]


def test_an_interrupted_forget_is_finished_by_running_it_again(two, workspace, monkeypatch):
    hit = two.find("zanzibar")[0]["reference"]
    with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
        broken.setattr(managing, "purge", lambda *_: 1 / 0)
        managing.forget(workspace.settings, [hit], confirm=True)
    assert two.holders("zanzibar")
    managing.forget(workspace.settings, [hit], confirm=True)
    assert not two.holders("zanzibar")


def test_an_excluded_project_is_hidden_then_deleted_and_can_come_back(two, workspace):
    two.add("home", "A glance at Zanzibar", cwd="/srv/client")
    build(workspace.settings)
    workspace.run("conversations", "exclude", "/srv/client")
    assert two.texts() == {"home": ["Prune the roses", "ls"]}
    managing.exclude(workspace.settings, "/srv/client", confirm=True)
    two.add("new", "Zanzibar once more", cwd="/srv/client")
    assert two.index()["turns_excluded"] == 1
    assert not two.holders("zanzibar")
    assert workspace.settings.values["conversations.exclude"] == ["/srv/client"]

    workspace.configure("")
    build(workspace.settings)
    assert set(two.found("zanzibar")) == {"work", "home", "new"}


def test_clear_forgets_all_and_stops_following(two, workspace):
    workspace.run("conversations", "clear", status=2)
    assert managing.clear(workspace.settings)["deleted"] == 2
    two.add("home", "More about roses")
    workspace.build()
    assert not two.holders("roses") and not two.holders("zanzibar")
    assert two.found("gardens") == ["a"]
    assert two.index()["conversations"] == 2


def test_clear_works_in_a_store_that_has_nothing_else(talks, workspace):
    talks.add("a", "Prune the roses")
    talks.index()
    managing.clear(workspace.settings)
    assert talks.find("roses") == []
    assert not talks.holders("roses")


@pytest.mark.parametrize("asked", [False, True])
def test_an_export_leaves_conversations_out_unless_asked(two, workspace, asked):
    file = workspace.folder / "export.zip"
    workspace.run("snapshot", "export", file, *["--conversations"] * asked)
    with zipfile.ZipFile(file) as archive:
        content = b"".join(map(archive.read, archive.namelist())).lower()
    assert (b"zanzibar" in content) == asked
