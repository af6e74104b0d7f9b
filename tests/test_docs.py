import os
import re
import shlex
import shutil

import click
import pytest

from fieldvault.cli import reference
from tests.cli.terminal import at_terminal
from tests.support import REPOSITORY
from tests.transcripts import install

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def test_the_reference_is_up_to_date():
    for name, text in reference.pages().items():
        written = (REPOSITORY / "docs" / name).read_text(encoding="utf-8")
        assert written == text, "Run `make reference`."


def test_every_command_and_option_has_help():
    for context in reference.commands():
        options = [
            p for p in context.command.params if isinstance(p, click.Option) and not p.hidden
        ]
        silent = [item.name for item in [context.command, *options] if not item.help]
        assert silent == [], context.command_path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text(encoding="utf-8"))
            slugs = [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
            assert anchor in slugs, f"{target}#{anchor}"


def test_the_readme_names_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("page", ["README.md", "docs/guide.md"])
def test_the_commands_that_teach_run_and_print_what_is_shown(page, home, monkeypatch):
    """Installing has a test of its own. Of each output, the first line is compared."""
    shutil.copytree(REPOSITORY / "examples", home / "notes")
    (home / ".zsh_history").write_text(": 1758456000:0;rsync -avz --delete photos/ nas:photos\n")
    install(home, "claude")
    monkeypatch.chdir(home)
    monkeypatch.setenv("SHELL", "/bin/zsh")
    monkeypatch.setenv("VAULTMCP_KEY", "a made-up phrase")
    blocks = re.findall(r"(?s)```console\n(.*?)```", (REPOSITORY / page).read_text("utf-8"))
    steps = re.findall(r"(?m)^\$ vault (.*)\n(?!\$)(.*)|^\$ vault (.*)", "".join(blocks))
    assert len(steps) >= 2
    for line, shown, bare_line in steps:
        words = shlex.split(line or bare_line, comments=True)
        printed = at_terminal(*words, *["--yes"] * (words == ["setup"]), columns=96, status=0)
        assert " ".join(shown.split()) in " ".join(printed.split()), line
