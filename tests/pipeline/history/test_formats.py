import codecs
import gzip
import json
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldvault.core.errors import BadInput
from fieldvault.core.histfile import reading
from fieldvault.core.histfile.entry import Entry
from fieldvault.core.histfile.formats import format_of
from fieldvault.core.histfile.reading import as_written, parse_history, read_history
from tests.support import REPOSITORY, shared

T = 1700000000


def recognised(data, name=""):
    shell = format_of(as_written(data), name)
    return shell, parse_history(data, shell)


def parsed(data, name=""):
    shell, entries = recognised(data, name)
    return shell, [(entry.command, entry.time) for entry in entries if entry.command]


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.rstrip(b"\n"),
    ],
    ids=["as written", "CRLF", "no last newline"],
)
def test_files_of_the_real_shells_parse_by_content_alone(saved):
    folder = shared("data/history")
    for case in map(json.loads, (folder / "expected.jsonl").read_bytes().splitlines()):
        shell, entries = parsed(saved((folder / case["file"]).read_bytes()))
        assert case["file"].startswith(shell)
        assert [command for command, _ in entries] == case["commands"], case["file"]


CASES = {
    "zsh lines": (
        b": 1700000000:0;for i in 1 2; do\\\n  echo $i\\\ndone\n",
        "zsh",
        [("for i in 1 2; do\n  echo $i\ndone", T)],
    ),
    "zsh escaped bytes": (
        b": 1700000000:0;echo \xe6\x83\xb7\xa5\xe6\x83\xbc\xac\n",
        "zsh",
        [("echo 日本", T)],
    ),
    "zsh escaped bytes, undated": (b"echo \xe6\x83\xb7\xa5\n", "zsh", [("echo 日", None)]),
    "zsh saved as UTF-8": (": 1700000000:0;echo ă ト\n".encode(), "zsh", [("echo ă ト", T)]),
    "zsh mixed": (
        b"git status --short\n: 1700000000:125;make; make test\n",
        "zsh",
        [("git status --short", None), ("make; make test", T)],
    ),
    "zsh backslash with no guard": (
        b": 1700000000:0;echo a\\\n: 1700000001:0;make\n",
        "zsh",
        [("echo a\\", T), ("make", T + 1)],
    ),
    "bash long line": (
        b"x" * 600_000 + b"\nrsync -a a b\n",
        "bash",
        [("x" * 600_000, None), ("rsync -a a b", None)],
    ),
    "bash undated start": (
        b"make\n# a note\n#1\n#1700000000\nmake test\n",
        "bash",
        [("make", None), ("# a note", None), ("#1", None), ("make test", T)],
    ),
    "bash dates switched off": (
        b"#1700000000\nmake\n" + b"make test\n" * 600,
        "bash",
        [("make", T)] + [("make test", None)] * 600,
    ),
    "bash dates switched off for a few lines": (
        b"#1700000000\nmake\nmake a\nmake b\n#1700000009\ncat <<E\n(\nE\n\nmake c\n",
        "bash",
        [
            ("make", T),
            ("make a", None),
            ("make b", None),
            ("cat <<E\n(\nE", T + 9),
            ("make c", None),
        ],
    ),
    "bash lines that belong together": (
        b"#1700000000\nf()\n{\necho 'a\nb' |\nwc\n}\n#1700000000\nif a\nthen b\nfi\n",
        "bash",
        [("f()\n{\necho 'a\nb' |\nwc\n}", T), ("if a\nthen b\nfi", T)],
    ),
    "bash stray backtick": (b"ls -l`\nmake\n", "bash", [("ls -l`", None), ("make", None)]),
    "bash with a cmdlet among the rest": (
        b"make\n" * 20 + b"Get-ADUser x`\nmake\n",
        "bash",
        [*[("make", None)] * 20, ("Get-ADUser x`", None), ("make", None)],
    ),
    "history's output": (
        b"  501  make one\n  502* cat <<E\na\nE\n\n 1003  7z x a\n",
        "sh",
        [("make one", None), ("cat <<E\na\nE", None), ("7z x a", None)],
    ),
    "history's output with times that name no day": (
        b"     1\t21:17\tmake one\n    2  01/02/24 21:18:04 make two\n",
        "sh",
        [("make one", None), ("make two", None)],
    ),
    "bash backticks": (b"echo `date`\nmake\n", "bash", [("echo `date`", None), ("make", None)]),
    "bash in UTF-8 with 0x83": (
        "echo ă\necho テスト\n".encode(),
        "bash",
        [("echo ă", None), ("echo テスト", None)],
    ),
    "fish is not YAML": (
        b'- cmd: git commit -m "fix: x" # y\n  when: 1700000000\n',
        "fish",
        [('git commit -m "fix: x" # y', T)],
    ),
    "fish first and last run": (
        b"- cmd: cat a\n  when: 1700000009\n  added_when: 1700000000\n  paths:\n    - a\n",
        "fish",
        [("cat a", T), ("cat a", T + 9)],
    ),
    "fish repeats a run": (
        b"- cmd: make\n  when: 1700000000\n"
        b"- cmd: make\n  when: 1700000009\n  added_when: 1700000000\n",
        "fish",
        [("make", T), ("make", T + 9)],
    ),
    "PowerShell lines": (b"if ($x) {`\n  1`\n}\r\n", "powershell", [("if ($x) {\n  1\n}", None)]),
    "PowerShell folder": (
        b"cd C:\\\r\nGet-Item .\\a\r\necho a`",
        "powershell",
        [("cd C:\\", None), ("Get-Item .\\a", None), ("echo a`", None)],
    ),
    "PowerShell in UTF-16": (
        "Get-Item é\r\n".encode("utf-16"),
        "powershell",
        [("Get-Item é", None)],
    ),
    "byte-order mark": (codecs.BOM_UTF8 + b": 1700000000:0;make\n", "zsh", [("make", T)]),
    "empty": (b"", "bash", []),
}


@pytest.mark.parametrize("case", CASES)
def test_awkward_files_parse(case):
    data, shell, entries = CASES[case]
    assert parsed(data) == (shell, entries)


def test_content_outranks_the_name_and_the_name_breaks_a_tie():
    assert parsed(b": 1700000000:0;make\n", ".bash_history")[0] == "zsh"
    assert parsed(b"make\n", ".zsh_history")[0] == "zsh"


@pytest.mark.parametrize(
    ("data", "saved"),
    [
        (b": 1700000000:0;one\n: 1700000000:0;t\x00w\x1bo\n: 1700000000:0;three\n", ("two", T)),
        (b": 1700000000:0;one\n: 1700000000:0;tw\0\0\0: 1700000000:0;three\n", ("tw", T)),
        (b": 1700000000:0;one\n: 99999999999999:0;two\n: 1700000000:0;three\n", ("two", None)),
        (b": 1700000000:0;one\n: 1700000000:0;t\xffo\n: 1700000000:0;three\n", ("t\ufffdo", T)),
        (b"#1700000000\none\n#1700000000\n\x1b[200~two\n#1700000000\nthree\n", ("two", T)),
        (b"#1700000000\none\n#1700000000000000000\ntwo\n#1700000000\nthree\n", ("two", None)),
        (
            b"- cmd: one\n  when: 1700000000\n- cmd: two\n  when: soon\n"
            b"- cmd: three\n  when: 1700000000\n",
            ("two", None),
        ),
    ],
)
def test_a_damaged_entry_is_saved_and_marked_and_costs_no_neighbour(data, saved):
    assert [entry[:3] for entry in recognised(data)[1]] == [
        ("one", T, False),
        (*saved, True),
        ("three", T, False),
    ]


def test_a_shell_s_own_name_for_a_file_outranks_a_slip_of_the_finger():
    data = b"ls -l\\\nGet-Item {`\n$ make\n"
    assert parsed(data, ".bash_history") == (
        "bash",
        [(line, None) for line in data.decode().splitlines()],
    )


def test_the_dates_in_history_s_output_are_local():
    local = datetime.fromtimestamp(T)
    assert parsed(f"   1  {local:%Y-%m-%d %H:%M:%S} make\n".encode()) == ("sh", [("make", T)])


@pytest.mark.parametrize(
    ("text", "what"),
    [
        ("Script started on 2025-01-01 10:00:00+00:00\nbash-5.2$ ls\n", "made by `script`"),
        ("ann@deck:~$ make\ncc -o a a.c\n", "terminal log"),
        ("Last login: Mon\n$ make\ncc -o a a.c\n$ ./a\n", "terminal log"),
        ("\x1b[01;32mann@deck\x1b[00m:~$ make\ncc a.c\n", "terminal log"),
        ("┌──(kali㉿kali)-[~]\n└─$ id\nuid=0\n└─$ pwd\n/\n", "terminal log"),
        ("*" * 22 + "\nWindows PowerShell transcript start\n", "PowerShell transcript"),
        ('{"version": 2, "width": 80}\n[0.1, "o", "$ "]\n', "asciinema"),
        ('{"type": "user", "message": "hi"}\n', "vault conversations index"),
        ("2025-01-01 10:00:00\tmake\t1s\n2025-01-01 10:00:09\tls\t0s\n", "log with a date"),
        ("\n  Id CommandLine\n  -- -----------\n   1 ls\n", "Get-History"),
        ('{"locs": [1], "data": {"cmds": [{"inp"', "xonsh"),
    ],
)
def test_what_is_no_history_is_refused_by_name(text, what):
    with pytest.raises(BadInput, match=what):
        parsed(text.encode(), "session.txt")


@pytest.mark.parametrize(
    ("name", "shell", "runs"),
    [
        ("tcsh.history", "tcsh", [('echo "日本 a"', None), ("echo a b", None)]),
        ("nushell.txt", "nushell", [('echo "日本 a"', None), ("if true {\necho b }", None)]),
        ("nushell.sql", "nushell", [('echo "日本 a"', 0), ("^false", 1)]),
        ("xonsh.json", "xonsh", [('echo "日本 a"', 0), ("false", 1)]),
        ("xonsh.sql", "xonsh", [('echo "日本 a"', 0), ("false", 1)]),
        ("atuin.sql", "atuin", [("make tset", 2), ("make test", 0)]),
    ],
)
def test_what_the_real_programs_wrote_reads_back(name, shell, runs, tmp_path):
    found = read_history(written(name, tmp_path))
    assert found.bookmark.format == shell
    assert [(one.command, one.circumstances.exit_status) for one in found.entries[:2]] == runs
    assert {one.circumstances.cwd for one in found.entries[:2]} == {
        None if runs[0][1] is None else "/home/ann/proj"
    }
    assert all(one.time for one in found.entries) == (name != "nushell.txt")


@pytest.mark.parametrize(("mark", "shell"), [("#", "bash"), ("#+", "tcsh")])
def test_a_date_with_spaces_after_it_still_names_the_shell(mark, shell):
    assert parsed(f"{mark}{T} \nmake test \n".encode()) == (shell, [("make test", T)])


def test_atuin_s_rows_say_who_ran_them_and_what_is_unknown(tmp_path):
    entries = read_history(written("atuin.sql", tmp_path)).entries
    assert {one.command: one.circumstances[:5] for one in entries[1:5]} == {
        "make test": ("/home/ann/proj", 0, 1500, "deck", None),
        "cargo check": ("/home/ann/proj", 0, 28, "deck", "claude-code"),
        "ssh far": ("/home/ann/proj", None, None, "deck", None),
        "git log": (None, None, None, "deck", None),
    }


def written(name, folder):
    """A file that the program wrote, with its user and host renamed. A database is kept as SQL."""
    file = REPOSITORY / "tests" / "fixtures" / "history" / name
    if file.suffix != ".sql":
        return file
    with closing(sqlite3.connect(folder / "history")) as db:
        db.executescript(file.read_text(encoding="utf-8"))
    return folder / "history"


def test_a_compressed_file_is_refused_by_its_cause():
    text = "".join(f"make target{n * 7919}\n" for n in range(500))
    with pytest.raises(BadInput, match="binary"):
        recognised(gzip.compress(text.encode()), "history.gz")


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(reading.MAX_FILE_BYTES + 1)
    with pytest.raises(BadInput, match="larger than"):
        read_history(tmp_path / "huge")


def test_atuin_is_read_with_the_rows_still_in_its_log_and_without_the_deleted(tmp_path):
    with closing(sqlite3.connect(tmp_path / "any", isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("CREATE TABLE history (id, timestamp, command)")
        db.execute("INSERT INTO history VALUES ('a', ?, 'echo a\necho b')", (T * 10**9 + 5,))
        assert read_history(tmp_path / "any").entries == [Entry("echo a\necho b", T, False)]
        db.executescript("ALTER TABLE history ADD deleted_at; UPDATE history SET deleted_at = 1")
        assert read_history(tmp_path / "any").entries == []
        db.execute("DROP TABLE history")
        with pytest.raises(BadInput, match="not atuin's"):
            read_history(tmp_path / "any")


TYPED = [
    "echo 日本語 → ă 🙂",
    "for i in 1 2\ndo echo $i\ndone",
    ": note",
    "echo a \\\n b",
    "echo end\\",
]
WRITERS = {
    "zsh": ["zsh", "-fic", 'HISTSIZE=9; SAVEHIST=9; for c; print -rs -- "$c"; fc -W out', "zsh"],
    "zsh with dates": [
        "zsh",
        "-fic",
        'setopt extendedhistory; HISTSIZE=9; SAVEHIST=9; for c; print -rs -- "$c"; fc -W out',
        "zsh",
    ],
    "bash": [
        "bash",
        "--norc",
        "-c",
        'HISTTIMEFORMAT=%s; for c; do history -s -- "$c"; done; history -w out',
        "bash",
    ],
}


@pytest.mark.parametrize("writer", WRITERS)
def test_what_an_installed_shell_writes_reads_back(writer, tmp_path):
    if not shutil.which(WRITERS[writer][0]):
        pytest.skip("the shell is not installed")
    subprocess.run(
        [*WRITERS[writer], *TYPED],
        cwd=tmp_path,
        check=True,
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert [entry.command for entry in read_history(tmp_path / "out").entries] == TYPED


PIECES = [
    b": 1700000000:0;",
    b"#1700000000",
    b"- cmd: ",
    b"  when: ",
    b"9" * 30,
    b"\xff\xfe",
    b"a b",
]
PIECES += [bytes([byte]) for byte in b"\n\n\r\0\\`\x83\xe6 "]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=3), max_size=30).map(b"".join))
def test_any_bytes_give_clean_entries_or_a_refusal(data):
    with suppress(BadInput):
        for command, time, *_ in recognised(data)[1]:
            assert command == command.strip() and b"\0" not in command.encode()
            assert time is None or 0 < time < 2**32
