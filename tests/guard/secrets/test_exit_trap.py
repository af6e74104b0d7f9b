"""A failed command, run as Claude Code runs it: after the session's script, into a file."""

import shlex
import shutil
import subprocess

import pytest

from fieldvault.guard.agent import control
from tests.guard.secrets.support import WORDS, after, vaultmcp

pytestmark = pytest.mark.usefixtures("with_agent")


@pytest.fixture(params=filter(shutil.which, ["bash", "zsh"]))
def run(request, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_ENV_FILE", str(script := home / "session.sh"))
    script.write_text("export THEIRS=kept")
    for _ in range(2):
        vaultmcp("hook", "claude-session", given="{}")
    assert script.read_text().count("trap ") == 1

    def run(command):
        line = f"{script.read_text()}\neval {shlex.quote(command)}"
        with open(home / "output", "ab") as output:
            done = subprocess.run([request.param, "-c", line], stdout=output, stderr=output)
        printed = (home / "output").read_bytes()
        (home / "output").unlink()
        return done.returncode, printed

    return run


def test_its_output_is_redacted_and_its_status_and_files_stay(vault, run, project):
    vault.store.set("DB", WORDS)
    control.hold(vault.folder, control.Grant(vault.master))
    assert run(f"printf '{WORDS}\\r\\n\\351' >&2; exit 3") == (3, b"[vault:DB]\r\n\xe9")
    assert run("echo $THEIRS; false") == (1, b"kept\n")
    assert run(f"echo {WORDS}; exec > log; echo {WORDS}; exit 4") == (4, b"[vault:DB]\n")
    assert (project / "log").read_text() == f"{WORDS}\n"


def test_with_no_agent_it_ends_well_and_says_that_it_failed(vault, run, project):
    assert run("echo fine") == (0, b"fine\n")
    status, printed = run("set -eu; echo out; false; echo never")
    assert (status, printed) == (0, b"out\n\n[The command failed with exit code 1.]\n")
    (saved := project / "saved.txt").write_bytes(b"long\n" * 10_000 + printed)
    reply = vault.hook(after("Bash", {"stdout": "long", "persistedOutputPath": str(saved)}))
    assert "failed with exit code 1" in reply["hookSpecificOutput"]["additionalContext"]
