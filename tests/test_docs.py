import os
import re
import shutil
import subprocess

import click
import pytest

from fieldvault.cli import reference
from tests.support import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def test_the_reference_is_up_to_date():
    written = (REPOSITORY / "docs" / "reference.md").read_text(encoding="utf-8")
    assert written == reference.render(), "Run `make reference`."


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


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_the_readmes_commands_run(tmp_path):
    """Installing and `make` have checks of their own: test_packaging.py and .ci/run."""
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    blocks = re.findall(r"(?s)```sh\n(.*?)```", PAGES[0].read_text(encoding="utf-8"))
    lines = [line for block in blocks for line in block.splitlines() if line.startswith("vault ")]
    assert len(lines) >= 5
    for line in lines:
        done = subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, f"{line}\n{done.stderr}"
        assert "No results found" not in done.stdout, line
