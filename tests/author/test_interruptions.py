"""A write meets an editor that saves, or is killed. Nobody's text is lost, and nothing is left."""

import os
import threading
from itertools import count
from pathlib import Path

import pytest

from fieldvault.author.files import disk, swap
from fieldvault.core.errors import VaultError
from fieldvault.schemas.store import data_folder
from tests.support import was_killed

PASSWORD = "Hunter2-" + "Zebra9"


def append_line(file, line):
    with file.open("a") as stream:
        stream.write(line)


def save_by_rename(file, text):
    file.with_suffix(".tmp").write_text(text)
    file.with_suffix(".tmp").replace(file)


def just_before_the_exchange(monkeypatch, *saves):
    """Run each save after the last check of a write, which is the worst moment."""
    exchange, waiting = swap._exchange, list(saves)

    def late(partial, file):
        if waiting:
            waiting.pop(0)(file)
        exchange(partial, file)

    monkeypatch.setattr(swap, "_exchange", late)


@pytest.fixture(params=["exchange", "no exchange"])
def any_system(request, monkeypatch):
    if request.param == "no exchange":
        monkeypatch.setattr(swap, "_rename_with", lambda *_: False)


def test_an_editor_that_keeps_appending_loses_no_line(notebook):
    file = notebook.write("log.md", "# Tool\n\n# Editor\n")
    saved, stop, refused = [], threading.Event(), 0

    def editor():
        while not stop.wait(0.01 * (1 + refused)):  # on a busy machine, no write would get through
            saved.append(f"saved-{len(saved)}")
            append_line(file, f"{saved[-1]}\n")

    thread = threading.Thread(target=editor)
    thread.start()
    written = []
    try:
        for number in range(50):
            try:
                notebook.append("log", ["Tool"], f"written-{number}")
                written.append(f"written-{number}")
            except swap.ChangedMeanwhile:
                refused += 1
    finally:
        stop.set()
        thread.join()
    assert saved and written
    assert sorted(file.read_text().split()) == sorted(
        ["#", "#", "Tool", "Editor", *saved, *written]
    )


def test_a_line_appended_after_the_last_check_is_carried_over(notebook, monkeypatch, any_system):
    file = notebook.write("a.md", "Text.\n")
    just_before_the_exchange(monkeypatch, lambda file: append_line(file, "Typed.\n"))
    notebook.overwrite("a", "Mine.")
    assert notebook.tree() == {notebook.notes: False, file: b"Mine.\nTyped.\n"}


@pytest.mark.parametrize("save", [Path.write_text, save_by_rename])
@pytest.mark.parametrize("texts", [["One."], ["One.", "Two."], ["One.", "Two.", "Three."]])
def test_the_latest_save_after_the_last_check_wins(notebook, monkeypatch, any_system, save, texts):
    file = notebook.write("a.md", "Text.\n")
    just_before_the_exchange(monkeypatch, *(lambda file, t=t: save(file, t) for t in texts))
    with pytest.raises(VaultError, match="Another program changed"):
        notebook.overwrite("a", "Mine, with a [[stub]].")
    assert notebook.tree() == {notebook.notes: False, file: texts[-1].encode()}


def test_an_append_is_made_again_on_what_the_editor_saved(notebook, monkeypatch):
    notebook.write("a.md", "# T\n\nText.\n")
    just_before_the_exchange(monkeypatch, lambda file: file.write_text("# T\n\nTyped.\n"))
    notebook.append("a", ["T"], "Mine.")
    assert notebook.text("a.md") == "# T\n\nTyped.\n\nMine.\n"


@pytest.mark.parametrize("late", [False, True])
def test_a_program_that_holds_the_note_open_keeps_writing_to_it(notebook, monkeypatch, late):
    file = notebook.write("a.md", "Text.\n")
    with file.open("a"):
        if not swap._is_open_for_writing(file):
            pytest.skip("this system cannot tell who has a file open")
    monkeypatch.setattr(swap, "WRITER_TIMEOUT_SECONDS", 0.01)
    streams = [] if late else [file.open("a")]
    if late:
        just_before_the_exchange(monkeypatch, lambda file: streams.append(file.open("a")))
    with pytest.raises(VaultError, match="Another program"):
        notebook.overwrite("a", "Mine.")
    with streams[0] as stream:
        stream.write("Logged.\n")
    assert file.read_text() == "Text.\nLogged.\n"


def test_a_note_that_appears_meanwhile_is_not_replaced(notebook, monkeypatch, any_system):
    file = notebook.notes / "a.md"
    monkeypatch.setattr(disk, "sync", lambda _: file.write_text("Typed."))
    with pytest.raises(VaultError, match="Another program"):
        notebook.create("a")
    assert notebook.tree() == {notebook.notes: False, file: b"Typed."}


NOTES = {
    "db/hosts.md": f"# Hosts\n\npassword: {PASSWORD}\n\nSee [one](../one.md).\n",
    "one.md": "[[db/hosts]]\n",
    "two/two.md": "[hosts](../db/hosts.md)\n",
    "elsewhere/log.md": "Text.",
}
WRITES = {
    "append": lambda notes: notes.append("db/hosts", ["Hosts"], "More."),
    "stubs": lambda notes: notes.append("db/hosts", ["Hosts"], "[[p/first]] [[q/second]]"),
    "create": lambda notes: notes.create("new/note", f"password: {PASSWORD}"),
    "move": lambda notes: notes.move("db/hosts", "ops/db/servers"),
}


def reset(notebook):
    for path, data in sorted(notebook.tree().items(), reverse=True):
        if path != notebook.notes:
            path.rmdir() if data is False else path.unlink()
    for path, text in NOTES.items():
        notebook.write(path, text)


needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="kills a forked child")


@needs_fork
@pytest.mark.parametrize("name", WRITES)
def test_the_next_write_clears_or_finishes_one_that_was_killed(notebook, name):
    reset(notebook)
    before = notebook.tree()
    WRITES[name](notebook)
    after = notebook.tree()
    outcomes = []
    for step in count():
        reset(notebook)
        if not was_killed(lambda: WRITES[name](notebook), step):
            break
        assert not any(PASSWORD in file.read_text() for file in data_folder().glob("*.json"))
        notebook.overwrite("elsewhere/log", "Text.")
        outcomes.append(notebook.tree())
        assert outcomes[-1] in (before, after), step
    assert before in outcomes and after in outcomes


def kill_a_move_after_its_rename(notebook):
    for step in count():
        reset(notebook)
        (data_folder() / "edit-journal.json").unlink(missing_ok=True)
        assert was_killed(lambda: WRITES["move"](notebook), step)
        if not (notebook.notes / "db/hosts.md").exists():
            return


@needs_fork
def test_a_move_that_was_killed_can_be_asked_for_again(notebook):
    kill_a_move_after_its_rename(notebook)
    reply = WRITES["move"](notebook)
    assert reply["note"]["id"] == "ops/db/servers"
    assert "was finished" in reply["warnings"][-1]
    assert notebook.text("one.md") == "[[ops/db/servers]]\n"


@needs_fork
def test_finishing_a_move_spares_a_note_that_was_edited_since(notebook):
    kill_a_move_after_its_rename(notebook)
    notebook.write("one.md", "Typed.")
    assert "one.md has changed" in notebook.overwrite("elsewhere/log", "New.")["warnings"][-1]
    assert notebook.text("one.md") == "Typed."
    assert notebook.text("two/two.md") == "[hosts](../ops/db/servers.md)\n"
    assert not list(notebook.notes.rglob("*.partial"))


def test_a_write_clears_what_an_earlier_release_left_and_survives_a_damaged_journal(notebook):
    file = notebook.write("a.md", "Text.")
    notebook.write(f".{'0a' * 8}.partial", f"password: {PASSWORD}")
    download = notebook.write(".film.partial", "Theirs.")
    data_folder().mkdir(parents=True, exist_ok=True)
    (data_folder() / "edit-journal.json").write_text('{"commi')
    notebook.overwrite("a", "New.")
    assert notebook.tree() == {notebook.notes: False, file: b"New.", download: b"Theirs."}
