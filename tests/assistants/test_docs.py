"""The table in docs/secrets.md says what the rig expects, and no more."""

import re
from pathlib import Path

import pytest

from tests.assistants.rig.clients import CLIENTS
from tests.assistants.rig.scenarios import SCENARIOS

PAGE = (Path(__file__).parents[2] / "docs/secrets.md").read_text(encoding="utf-8")
TABLE = re.search(r"(?m)^\| \| Scenarios \|.*\n(?:\|.*\n)+", PAGE)[0]
HEAD, _, *ROWS = ([c.strip() for c in line.split("|")[2:-1]] for line in TABLE.splitlines())
TITLES = {"claude": "Claude Code", "codex": "Codex", "gemini": "Gemini CLI"}


def names(row):
    return re.findall("`(.*?)`", row[0])


def test_every_scenario_is_in_one_row():
    assert sorted(name for row in ROWS for name in names(row)) == sorted({*SCENARIOS} - {"control"})


def test_a_column_gives_the_version_that_is_run_or_says_that_none_is():
    run = [f"{title} {CLIENTS[name].version}" for name, title in TITLES.items()]
    assert [title for title in HEAD[1:] if not title.endswith(", not run")] == run


@pytest.mark.parametrize(("column", "client"), list(enumerate(TITLES, 1)))
def test_a_cell_says_whether_it_is_run_and_whether_it_holds(column, client):
    for row in ROWS:
        run = [SCENARIOS[name] for name in names(row) if client in SCENARIOS[name].clients]
        is_limit = any(client in scenario.limits for scenario in run)
        cell = row[column]
        assert (cell.startswith("Not run"), cell.startswith("**")) == (not run, is_limit), row[0]
