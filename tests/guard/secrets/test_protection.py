"""What `status` and the doctor say about each assistant."""

import json
import os
import re
import shlex

import pytest

from fieldvault.cli.doctor.assistants import check_protection
from fieldvault.cli.doctor.finding import Subject
from fieldvault.cli.secret import status
from tests.guard.secrets.support import prompt, token, vaultmcp


@pytest.fixture(autouse=True)
def bare(monkeypatch, home):
    monkeypatch.setenv("PATH", str(home))
    monkeypatch.setattr(status, "round_trip", lambda: None)


def findings(project):
    return list(check_protection(Subject(None, project, "vault", {})))


def test_an_assistant_is_protected_only_once_it_has_called_the_hook(vault, home, project):
    (home / ".codex").mkdir()
    hooks = home / ".codex/hooks.json"
    assert f"NOT registered for Codex, which reads {hooks}" in vaultmcp("status").out
    [missing] = findings(project)
    vaultmcp(*shlex.split(re.search("`vault secret (.*)`", missing.fix)[1]))

    report = vaultmcp("status").out
    assert "Codex has never called the hook." in report and "trust it in /hooks" in report
    assert "Not protected in Codex: MCP errors" in report
    vault.hook(prompt("hello"), "claude")
    assert [finding.level for finding in findings(project)] == ["advice"]

    vault.hook(prompt("hello"), "codex")
    assert [finding.level for finding in findings(project)] == ["ok"]
    os.utime(hooks, (2**32, 2**32))
    assert "before its settings changed. Codex skips" in vaultmcp("status").out


@pytest.mark.parametrize(
    ("name", "file", "text"),
    [
        ("claude", ".claude/settings.local.json", '{"disableAllHooks": true}'),
        ("codex", ".codex/config.toml", "[features]\nhooks = false"),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}'),
    ],
)
def test_hooks_that_are_switched_off_are_a_problem(project, name, file, text):
    (project / file).parent.mkdir()
    (project / file).write_text(text)
    vaultmcp("install", "--global", "--assistant", name)
    assert f"NOT working: {project / file} turns all hooks off" in vaultmcp("status").out
    assert [finding.level for finding in findings(project)] == ["problem"]


def test_the_doctor_offers_a_scan_that_finds_a_secret_in_a_transcript(home, project):
    (folder := home / ".claude/projects/shop").mkdir(parents=True)
    (folder / "a.jsonl").write_text(json.dumps({"result": token()}))
    scan = shlex.split(re.search("`vault secret (.*)`", findings(project)[-1].fix)[1])
    assert "a.jsonl:1: GITHUB_TOKEN" in vaultmcp(*scan, status=1).out
