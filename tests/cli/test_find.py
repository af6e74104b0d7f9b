import json
import re
from unicodedata import east_asian_width

import pytest

from tests.cli.terminal import at_terminal
from tests.serve.library import fence

FILLER = "The river was high that week, and the path was closed.\n\n"


@pytest.fixture
def notes(workspace, monkeypatch):
    for n in range(12):
        workspace.write(
            f"trips/ferry-{n}.md",
            f"---\ndate: 2024-03-{n + 10}\n---\n# 渡し船 {n} {'の記録' * n}\n\nCopy the tides.\n\n"
            + fence(f"rsync -a --option{n} {'潮汐表/ ' * 4 * n}tides/ backup/"),
        )
    workspace.write("walk.md", f"# Walk\n\n{FILLER * 30}A heron \x1b[2J fished.\n\n{FILLER * 30}")
    workspace.build()
    monkeypatch.chdir(workspace.notes)
    return workspace


def columns(line):
    return sum(1 + (east_asian_width(character) in "WF") for character in line)


@pytest.mark.parametrize("size", [(24, 80), (50, 60)])
def test_ten_hits_fit_one_screen_with_title_date_and_place(notes, size):
    shown = at_terminal("find", "rsync", "-m", "keyword", rows=size[0], columns=size[1])
    lines = shown.splitlines()
    assert len(lines) <= size[0] - 2
    assert max(map(columns, lines)) <= size[1]
    assert re.findall(r"(?m)^ ?(\d+)  \S", shown) == [str(n) for n in range(1, 11)]
    assert (
        len(re.findall(r"(?m)^    渡し船 .* · 2024-03-\d\d · trips/ferry-\d+.md:\d+$", shown)) == 10
    )


def test_matches_are_coloured_and_a_notes_own_escapes_are_not_obeyed(notes):
    shown = at_terminal("find", "heron", NO_COLOR="")
    assert "\x1b[31m\x1b[1mheron" in shown
    assert "\x1b[2J" not in shown + at_terminal("show", 1, NO_COLOR="")


def test_a_word_that_no_note_has_is_named(notes):
    assert "`quokka`" in at_terminal("find", "heron", "quokka", "-m", "keyword")


def test_show_and_open_go_to_the_line_that_was_listed(notes, vault, tmp_path, monkeypatch):
    assert "walk.md:63" in at_terminal("find", "heron")
    shown = at_terminal("show", 1)
    assert "   63  A heron" in shown
    assert len(shown.splitlines()) <= 22
    editor = tmp_path / "vi"
    editor.write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/opened\n')
    editor.chmod(0o755)
    monkeypatch.setenv("VISUAL", str(editor))
    for name in (1, "walk.md:63"):
        assert vault("open", name).status == 0
        assert (tmp_path / "opened").read_text() == f"+63 {notes.notes / 'walk.md'}\n"


def test_show_explains_a_hits_command_flag_by_flag(notes, vault):
    vault("find", "rsync", "option0", "--kind", "command")
    assert re.search(r"(?m)^  rsync +\w.*\n    -a +\w", vault("show", 1).out)
    page = json.loads(vault("show", 1, "--json").out)
    assert page["command"] in page["content"]
    assert [part["words"] for part in page["explanation"]][:2] == ["rsync", "-a"]


def test_any_command_is_explained_with_nothing_indexed_and_none_is_run(workspace, vault, tmp_path):
    shown = vault("show", "--explain", f"tar xzf a.tgz && touch {tmp_path}/ran; frob").out
    assert re.search(r"(?m)^    -x +extract", shown)
    assert re.search(r"(?m)^  frob +\(not in the catalogue\)", shown)
    assert not (tmp_path / "ran").exists()
    assert "longer than" in vault("show", "--explain", "x" * 1_000_000).err
    assert vault("show").status == 2


def test_a_note_is_shown_by_its_path_from_here_or_from_its_source(notes, vault, monkeypatch):
    monkeypatch.chdir(notes.notes / "trips")
    for name in (
        "ferry-1.md",
        "trips/ferry-1.md",
        "trips/ferry-1",
        notes.notes / "trips/ferry-1.md",
    ):
        assert "--option1 " in vault("show", name).out
    assert "not a reference" in vault("show", "nowhere").err
