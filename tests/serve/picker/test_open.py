import json

import pytest

NAME = "+a $(touch ran); b.md"
NOTE = "# Quay\n\nScan it.\n\n```bash\nnmap -sV quay.example\n```\n"


@pytest.fixture
def hit(workspace, vault):
    workspace.write(NAME, NOTE)
    workspace.build()
    return json.loads(vault("find", "nmap", "-k", "command", "--json").out)["results"][0][
        "reference"
    ]


@pytest.fixture
def editor(bare_path):
    """Installs a program of that name, and gives a function that reads its arguments."""

    def install(name):
        program = bare_path / name
        program.write_text('#!/bin/sh\nprintf "%s\\n" "$@" >"$0.log"\n')
        program.chmod(0o755)
        return lambda: (bare_path / f"{name}.log").read_text().splitlines()

    return install


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ("vi", ["+6", "FILE"]),
        ("nano", ["+6", "FILE"]),
        ("emacs -nw", ["-nw", "+6", "FILE"]),
        ("code --wait", ["--wait", "--goto", "FILE:6"]),
        ("subl", ["FILE:6"]),
        ("hx '$(id)'", ["$(id)", "FILE:6"]),
        ("unheard-of", ["FILE"]),
    ],
)
def test_each_editor_is_told_the_line(workspace, vault, hit, editor, monkeypatch, stated, expected):
    arguments = editor(stated.split()[0])
    monkeypatch.setenv("EDITOR", stated)
    said = vault("open", hit).err
    assert arguments() == [word.replace("FILE", str(workspace.notes / NAME)) for word in expected]
    assert ("line 6" in said) == (stated == "unheard-of")


def test_visual_comes_first_and_may_be_a_path_with_spaces(
    vault, hit, editor, bare_path, monkeypatch
):
    (bare_path / "My Apps").mkdir()
    arguments = editor("My Apps/vim")
    monkeypatch.setenv("EDITOR", "nano")
    monkeypatch.setenv("VISUAL", str(bare_path / "My Apps/vim"))
    vault("open", hit)
    assert arguments()[0] == "+6"


def test_the_line_is_followed_through_later_edits(workspace, vault, hit, editor):
    arguments = editor("vi")
    workspace.write(NAME, f"New\n\n{NOTE}".replace("\n", "\r\n"))
    vault("open", hit)
    assert arguments()[0] == "+8"


def test_what_cannot_be_opened_is_explained(workspace, vault, hit, bare_path, monkeypatch):
    assert "`vi` is not installed" in vault("open", hit, status=1).err
    monkeypatch.setenv("EDITOR", "vi 'x")
    assert "No closing quotation" in vault("open", hit, status=1).err
    assert "not a reference" in vault("open", "nmap", status=1).err
    assert "No command has the id 1" in vault("open", "command:1", status=1).err
    assert "in no note" in vault("open", "history:1", status=1).err
    (workspace.notes / NAME).unlink()
    assert "no longer in any source folder" in vault("open", hit, status=1).err
