import json
import re
import shutil

import pytest

from fieldvault.serve.picker import fzf
from fieldvault.serve.picker.listing import batches
from tests.serve.picker.terminal import PICK, SHELLS, Terminal, need, words_in

LOOP = "for name in a b; do\n  touch \"ran-$name\" \\\n    '$(id)' `id` !!\ndone"
TITLE = "\x1b]0;owned\x07"
NOTE = f"""---
tags: [kerberos, "odd$(touch ran-tag)"]
---
# Harbour

## Scanning

The ferry terminal answers slowly.

```bash
nmap -sV 10.10.11.5 -oA scans/10.10.11.5
```

## Others

Loop over both berths.

```bash
{LOOP}
```

Colour the banner {TITLE} at once.

```bash
printf '%s\\0' 'banner{TITLE}\x07' 'back\\nslash'
```

Log in to the database.

```bash
mysql -u root -p'{{REDACTED}}' shop
```
"""


@pytest.fixture
def start(workspace):
    workspace.write("harbour.md", NOTE)
    workspace.build()
    terminals = []

    def start(shell, init="vault shell-init {}", **variables):
        terminals.append(Terminal(shell, init.format(shell), **variables))
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.child.close(force=True)


@pytest.mark.parametrize("shell", SHELLS)
def test_the_key_previews_asks_remembers_and_fills_the_prompt(start, shell):
    need("fzf")
    terminal = start(shell)
    terminal.type(f"nmap -sV{PICK}", "harbour.md:11", "The ferry terminal answers slowly.")
    terminal.type("\r", "TARGET_IP:")
    terminal.finish("10.10.11.77\r")
    assert terminal.line() == "nmap -sV 10.10.11.77 -oA scans/10.10.11.77"

    terminal.type(f"nmap{PICK}", "harbour.md:11")
    terminal.type("\r", "TARGET_IP:")
    terminal.finish("\r")
    assert terminal.line() == "nmap -sV 10.10.11.77 -oA scans/10.10.11.77"


@pytest.mark.parametrize("shell", SHELLS)
def test_several_lines_and_escape_sequences_arrive_whole_and_do_nothing(start, shell, home):
    need("fzf")
    terminal = start(shell)
    terminal.type(f"touch ran-{PICK}", "Loop over both berths.")
    terminal.finish("\r")
    assert terminal.line() == LOOP

    terminal.type(f"printf banner{PICK}", "harbour.md:")
    terminal.finish("\r")
    # The parser drops a whole escape sequence, as it does colours, and keeps a lone control.
    assert words_in(shell, terminal.line()) == ["banner\x07", "back\\nslash"]
    assert TITLE not in terminal.seen
    assert list(home.glob("ran-*")) == []


@pytest.mark.parametrize("shell", SHELLS)
def test_backing_out_keeps_what_was_typed(start, shell):
    need("fzf")
    terminal = start(
        shell, FZF_DEFAULT_OPTS="--multi --select-1 --print-query --exit-0 --accept-nth 2"
    )
    terminal.type(f"-sV {PICK}", "harbour.md:11")
    terminal.type("\r", "TARGET_IP:")
    terminal.finish("\x03")
    assert terminal.line() == "-sV "


@pytest.mark.parametrize("shell", SHELLS)
def test_without_fzf_the_key_says_so(start, shell, home):
    terminal = start(shell)
    terminal.type(f"export PATH={home}; echo moved$PATH\r", f"moved{home}", "ready> ")
    terminal.type(f"nmap{PICK}", "needs fzf")
    assert terminal.line() == "nmap"


def test_the_value_of_a_mask_is_quoted_and_kept_nowhere(start, workspace):
    need("fzf")
    password = "it's" + "$ecret 9"
    terminal = start("bash")
    terminal.type(f"mysql{PICK}", "harbour.md:")
    terminal.type("\r", "REDACTED:")
    terminal.finish(f"{password}\r")
    line = terminal.line().replace("mysql", "printf '%s\\0'")
    assert words_in("bash", line) == ["-u", "root", f"-p{password}", "shop"]
    assert not (workspace.store / "state" / "placeholders.json").exists()


def test_words_that_match_no_letters_are_searched_as_a_question(start):
    need("fzf")
    terminal = start("bash")
    terminal.type(f"looping over a berth{PICK}", "By meaning: looping", "harbour.md:")
    terminal.finish("\r")
    assert terminal.line() == LOOP

    terminal.type(PICK, "vault>", "harbour.md:")
    terminal.type("looping berths", "Enter lists them", "for name in a b")
    terminal.type("\r", "By meaning: looping berths")
    terminal.type("\t", "search by meaning")
    terminal.finish("\x03")


def test_the_list_opens_on_recent_history_and_ends_on_bare_words(workspace, home):
    workspace.write("a.md", "```bash\n$ id\n$ nmap -sV host\n```\n")
    workspace.write("b.md", "---\ndate: 2024-01-01\n---\n```bash\n$ id\n$ dig mx host\n```\n")
    workspace.build()
    (home / "history").write_text(": 1700000000:0;ssh old\n: 1700000009:0;ssh new\n")
    workspace.run("history", "index", home / "history")
    listed = re.findall(r"\t(.*?)  ", "".join(batches(workspace.vault.snapshot())))
    assert listed == ["ssh new", "ssh old", "dig mx host", "nmap -sV host", "id"]


def test_only_the_look_is_taken_from_the_users_options(home, monkeypatch):
    (home / "fzfrc").write_text("# mine\n--color=fg:#fff --print0  # for xargs\n")
    monkeypatch.setenv("FZF_DEFAULT_OPTS_FILE", str(home / "fzfrc"))
    monkeypatch.setenv("FZF_DEFAULT_OPTS", "--accept-nth=2 --height 40% -m --with-nth 1 --cycle")
    assert fzf.users_look() == ["--color=fg:#fff", "--height", "40%", "--cycle"]


def test_without_a_posix_shell_the_previews_are_written_for_cmd(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    line = fzf.vault_command("open {1}", interactive=True)
    assert line == '"%FIELDVAULT_PYTHON%" -P -m fieldvault open {1}'


def test_history_is_offered_as_it_was_run(start, workspace, home):
    need("fzf")
    (home / "old_history").write_text(": 1700000000:0;ssh pilot@192.168.7.20\n")
    workspace.run("history", "index", home / "old_history")
    (workspace.store / "state" / "placeholders.json").write_text(json.dumps({"IP": ["10.0.0.1"]}))
    terminal = start("zsh")
    terminal.type(f"pilot{PICK}", "run once")
    terminal.type("\r", "10.0.0.1")
    terminal.finish("\r")
    assert terminal.line() == "ssh pilot@192.168.7.20"


@pytest.mark.parametrize(("shell", "flag"), [("zsh", "store"), ("bash", "db"), ("fish", "store")])
def test_the_other_name_another_key_and_a_store_in_an_odd_place(
    start, workspace, shell, flag, home
):
    need("fzf")
    place = home / "o'dd {q} $x"
    shutil.move(workspace.store, place if flag == "store" else f"{place}.fieldvault")
    init = f'fieldvault --{flag} "$PLACE" shell-init {{}} --key alt-v'
    terminal = start(shell, init, PLACE=place.name)
    terminal.type("cd /; echo in$PWD\r", "in/", "ready> ")
    terminal.type("berths\x1bv", "harbour.md:")
    terminal.finish("\r")
    assert terminal.line() == LOOP
    terminal.type("fieldvault search --tag ker\t", "beros")


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_tools_tags_and_files(start, shell, home):
    (home / "logbook").mkdir()
    terminal = start(shell)
    for typed, shown, expected in [
        ("vault sugg", "est", "vault suggest"),
        ("vault search -t nm", "ap", "vault search -t nmap"),
        ("vault search --tag=ker", "beros", "vault search --tag=kerberos"),
        ("vault index logb", "ook", "vault index logbook"),
    ]:
        terminal.type(f"{typed}\t", shown)
        assert terminal.line().rstrip(" /") == expected

    terminal.type("vault search --tag od\t", "ran-tag")
    line = terminal.line().replace("vault search --tag", "printf '%s\\0'")
    assert words_in(shell, line) == ["odd$(touch ran-tag)"]
    assert not (home / "ran-tag").exists()


@pytest.mark.parametrize(
    ("line", "offer"),
    [
        ("find x --tag h", "harbour"),
        ("notes search-chunks x --tag h", "Harbour"),
        ("notes list H", "Harbour"),
        ("tools -c rec", "recon"),
        ("history search --tool r", "rsync"),
    ],
)
def test_each_option_completes_from_the_store(vault, workspace, home, line, offer):
    workspace.write("a.md", "---\ntags: [Harbour]\n---\n# A\n")
    workspace.build()
    (home / "history").write_text("rsync -a photos/ backup/\n")
    vault("history", "index", home / "history")
    assert vault("shell-init", "bash", f"--complete=vault {line}").out == f"{offer}\t\n"


def test_another_programs_vault_keeps_its_completion(bare_path, workspace):
    ours = workspace.run("shell-init", "bash").stdout
    (bare_path / "vault").touch(mode=0o755)
    beside_another = workspace.run("shell-init", "bash").stdout
    assert "_complete fieldvault vault\n" in ours
    assert "_complete fieldvault\n" in beside_another


def test_a_shell_starts_with_broken_settings_and_completes_nothing(vault, workspace):
    workspace.configure("not toml")
    assert "bindkey" in vault("shell-init", "zsh").out
    assert "bindkey" not in vault("shell-init", "zsh", "--key", "none").out
    assert vault("shell-init", "zsh", "--complete=vault search --tool ") == ("", "")


@pytest.mark.parametrize(("key", "cause"), [("f13", "is not a key"), ("ctrl-m", "terminal needs")])
def test_an_unusable_key_is_refused(vault, key, cause):
    assert cause in vault("shell-init", "bash", "--key", key, status=1).err
