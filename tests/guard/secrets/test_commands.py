import json
import re
import subprocess
import sys

import pytest

from fieldvault.assistants.programs import launcher_path
from fieldvault.guard.store.folder import Folder
from tests.guard.secrets.support import (
    PASSPHRASE,
    WORDS,
    bash,
    key_block,
    launch,
    random_string,
    token,
    vaultmcp,
)


def test_the_everyday_commands_keep_vaultmcps_output(real_vault):
    assert vaultmcp("list").out == "  vault is empty\n"
    assert vaultmcp("audit").out == "  audit log is empty\n"
    stored = vaultmcp("set", "my-db", "-thirteen-chr")
    assert (stored.out, "process lists" in stored.err) == ("  stored  [MY_DB]\n", True)
    real_vault.store.set("LONG", token())
    rows = f"  {'LONG':<36} {token()[:4]}…{token()[-4:]}\n  {'MY_DB':<36} ****\n"
    assert vaultmcp("list", "--unknown").out == f"\n  Vault — 2 secret(s)\n\n{rows}\n"
    assert vaultmcp("export-aliases").out.endswith("\n\n- [vault:LONG]\n- [vault:MY_DB]\n\n")
    assert vaultmcp("set", "MY_DB", given=WORDS).out == "  updated [MY_DB]\n"
    assert vaultmcp("delete", "my-db", given="y\n").out.endswith("  cancelled\n")
    assert vaultmcp("remove", "-y", "my-db").out == "  deleted [MY_DB]\n"
    assert vaultmcp("delete", "long", given="YES\n").out.endswith("  deleted [LONG]\n")
    assert vaultmcp("get", "my-db", status=1).err == "  error: no secret for alias [MY_DB]\n"
    assert vaultmcp("delete", "x", "--yes", status=1).err == "  error: [X] not found\n"
    assert "last 2 entries" in vaultmcp("audit", "--last", 2).out
    assert "last 5 entries" in vaultmcp("audit", "--last=-3").out


def test_misuse_exits_1_with_the_usage():
    assert vaultmcp("get", status=1).err.startswith("  error: usage: vaultmcp get")
    assert vaultmcp("frob", status=1).err.startswith("unknown command: frob\n")
    assert "export-aliases" in vaultmcp("help").out
    assert "not initialized" in vaultmcp("get", "a", status=1).err
    assert "Set VAULTMCP_KEY" in vaultmcp("set", "a", given=WORDS, status=1).err
    assert not Folder.current().is_initialized()


@pytest.mark.parametrize(
    ("piped", "value"),
    [
        (b"caf\xc3\xa9 x\n", "café x"),
        (b"\xef\xbb\xbfcaf\xc3\xa9 x\r\n", "café x"),
        ("café x\r\n".encode("utf-16"), "café x"),
        (b"one\ntwo\n", "one\ntwo\n"),
    ],
)
def test_a_piped_value_is_stored_as_it_was_meant(real_vault, piped, value):
    vaultmcp("set", "a", given=piped)
    real_vault.store.refresh()
    assert real_vault.store.values == {"A": value}


@pytest.mark.parametrize(
    ("alias", "piped", "cause"),
    [
        ("a", b"\n", "value cannot be empty"),
        ("a", b"caf\xe9", "not UTF-8"),
        ("a", b"a\0b", "not UTF-8"),
        ("a", b"x" * 300_000, "over 100,000 bytes"),
        ("a.b", b"value", "ASCII letters"),
    ],
    ids=range(5),
)
def test_a_bad_value_or_alias_is_refused_before_a_vault_is_made(passphrase, alias, piped, cause):
    assert cause in vaultmcp("set", alias, given=piped, status=1).err
    assert not Folder.current().is_initialized()


def test_at_a_terminal_a_value_of_several_lines_and_a_new_passphrase_are_hidden(monkeypatch):
    pexpect = pytest.importorskip("pexpect")
    child = pexpect.spawn(launcher_path("vaultmcp"), ["set", "key", "--multiline"], timeout=60)
    shown = b""
    for question, typed in [
        ("empty line:", f"{key_block()}\n\x04"),
        ("New passphrase:", f"{PASSPHRASE}\n"),
        ("Again:", f"{PASSPHRASE}\n"),
    ]:
        child.expect(question)
        shown += child.before
        child.send(typed)
    shown += child.read()
    child.close()
    assert b"stored  [KEY]" in shown
    assert b"BEGIN" not in shown and PASSPHRASE.encode() not in shown
    monkeypatch.setenv("VAULTMCP_KEY", PASSPHRASE)
    assert vaultmcp("get", "key").out == key_block() + "\n"


def test_status_proves_the_round_trip_and_does_not_call_a_wrong_passphrase_unlocked(
    real_vault, monkeypatch, workspace
):
    report = workspace.run("secret").stdout
    for line in ("unlocked (VAULTMCP_KEY)", "NOT registered", "round trip passed"):
        assert line in report
    monkeypatch.setenv("VAULTMCP_KEY", "wrong")
    workspace.configure("[redaction]\nexceptions = ['gh.*']\n")
    report = vaultmcp("status").out
    assert "session:  locked: wrong passphrase" in report
    assert "FAILED: the hook did not replace" in report
    real_vault.store.refresh()
    assert not real_vault.store.values


def test_run_resolves_aliases_and_redacts_the_output_of_a_failing_command(real_vault, monkeypatch):
    real_vault.store.set("DB", WORDS)
    monkeypatch.setenv("GIVEN", "[vault:DB]")
    program = (
        "import os, sys; print(sys.argv[1].upper(), os.environ['GIVEN'], sys.stdin.read())\n"
        "print(sys.argv[1], file=sys.stderr); sys.exit(3)"
    )
    done = launch("run", "--", sys.executable, "-c", program, "[vault:DB]", given=token(), status=3)
    assert done == (f"{WORDS.upper()} [vault:DB] [vault:GITHUB_TOKEN]\n", "[vault:DB]\n")


def test_run_hides_a_random_string_beside_any_name(real_vault):
    done = launch("run", "cat", given=f"PARTNER_API={random_string()}\n")
    assert done.out == "PARTNER_API=[vault:RANDOM_STRING]\n"


def test_run_hides_a_secret_in_coloured_output(real_vault):
    command = "\x1b[01;31m\x1b[Kmysql\x1b[m\x1b[K -u root -p{} app\n"
    done = launch("run", "cat", given=command.format("plum7" + "Tractor"))
    assert done.out == command.format("[vault:MYSQL_PASSWORD]")


def test_run_never_lets_a_shell_read_a_value_as_code(real_vault, project):
    real_vault.store.set("DB", value := "a'; touch made; $(touch made) \"\n")
    launch("run", "--", "env", "bash", "-ec", "printf %s '[vault:DB]' [vault:DB] > out")
    assert [file.name for file in project.iterdir()] == ["out"]
    assert (project / "out").read_text() == 2 * value


def test_run_streams_and_passes_on_a_request_to_stop():
    program = f"import time; print('{token()}', flush=True); time.sleep(600)"
    command = [launcher_path("vaultmcp"), "run", sys.executable, "-c", program]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as running:
        line = running.stdout.readline()
        running.terminate()
    assert line.startswith(b"{")
    assert running.returncode == 128 + 15


def test_run_starts_nothing_with_an_unknown_alias_and_names_a_missing_program(real_vault, project):
    assert "no secret for alias [NO]" in vaultmcp("run", "touch", "[vault:NO]", status=1).err
    assert not any(project.iterdir())
    real_vault.store.set("DB", WORDS)
    assert "error: ./[vault:DB]: No such file" in vaultmcp("run", "./[vault:DB]", status=127).err


def test_scan_says_where_secrets_are_and_neither_prints_nor_stores_them(
    real_vault, project, monkeypatch
):
    real_vault.store.set("DB", WORDS)
    (project / "clean.md").write_text("[vault:DB]")
    (project / "chat.db").write_bytes(b"\x89\0" + WORDS.encode())
    (project / "chat.json").write_text(json.dumps([f"a\n{token()}\n{key_block()}"], indent=1))
    (project / "huge.log").write_bytes(bytes(10_001))
    monkeypatch.setattr("fieldvault.guard.redact.scan.MAX_FILE_BYTES", 10_000)
    (project / "saved on windows.txt").write_text(f"a\r\nb\r\n{WORDS}", "utf-16")
    messages = [{"text": "hello"}, {"result": f"output\n{token()}\n{key_block()}"}]
    (project / "chat.jsonl").write_text("\n".join(map(json.dumps, messages)) + '\n{"torn')
    done = vaultmcp("scan", ".", status=1)
    assert done.out.splitlines() == [
        "chat.db:1: [vault:DB]",
        "chat.json:2: GITHUB_TOKEN",
        "chat.json:2: PRIVATE_KEY",
        "chat.jsonl:2: GITHUB_TOKEN",
        "chat.jsonl:2: PRIVATE_KEY",
        "saved on windows.txt:3: [vault:DB]",
    ]
    assert "skipped huge.log: over 10,000 bytes" in done.err
    report = json.loads(vaultmcp("scan", "--json", "clean.md").out)
    assert report == {"files": 1, "leaks": [], "skipped": {}}
    real_vault.store.refresh()
    assert list(real_vault.store.values) == ["DB"]


def test_an_unknown_flag_is_never_taken_for_the_alias(real_vault):
    assert vaultmcp("set", "--force", "db", WORDS).out == "  stored  [DB]\n"
    assert vaultmcp("delete", "--force", "-y", "db").out == "  deleted [DB]\n"


def test_a_closed_standard_input_is_an_empty_one():
    assert "not a hook's JSON" in bash("vaultmcp hook 2>&1 <&-")


def test_unlock_with_no_passphrase_says_that_the_vault_is_locked(real_vault, monkeypatch):
    monkeypatch.delenv("VAULTMCP_KEY")
    assert "vault is locked" in vaultmcp("unlock", status=1).err


def test_run_keeps_the_lines_of_an_mcp_server_json(real_vault):
    lines = [json.dumps({"id": 1, "text": f"PASSWORD=plum7Tractor!\n{key_block()}"}), token()]
    program = "import sys; print(sys.stdin.read(), end='')"
    done = launch("run", "--json-lines", sys.executable, "-c", program, given="\n".join(lines))
    first, second = done.out.split("\n")
    assert re.fullmatch(r"PASSWORD=\[vault:\w+\]\n\[vault:PRIVATE_KEY\]", json.loads(first)["text"])
    assert second == "[vault:GITHUB_TOKEN]"
