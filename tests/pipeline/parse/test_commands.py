import json

import pytest

from fieldvault.pipeline.parse.commands.prompts import PROMPTS, find_prompts
from tests.support import shared


@pytest.mark.parametrize(
    "note",
    [
        *(
            f"```{label}\n$ nmap -sV x\nopen\n```\n"
            for label in ("", "text", "console", "Bash", 'bash title="x"', "json", "python", "sql")
        ),
        "~~~\n$ nmap -sV x\n~~~\n",
        "1. Scan\n\n   ```\n   $ nmap -sV x\n   ```\n",
        "> [!tip] Scan\n> ```\n> $ nmap -sV x\n> ```\n",
        "Scan:\n\n    $ nmap -sV x\n    open\n",
        "```\n$ nmap -sV x\n",
        '<pre class="language-bash"><code><strong>&#36; nmap -sV x\n</strong>open\n</code></pre>',
        "No fence:\nme@host:~$ nmap -sV x\nopen\n",
        "```\n\x1b[1;32mme@host\x1b[0m:~$ nmap -sV x\n```\n",
        "```\nme@host:~$\xa0nmap -sV x\n```\n",
    ],
)
def test_a_prompted_line_is_a_command_wherever_it_stands(parse, note):
    [command] = parse(note).commands
    assert (command.text, command.tools) == ("nmap -sV x", ["nmap"])
    assert note.split("\n")[command.line - 1].endswith(command.text)
    assert note.encode()[: command.start].count(b"\n") == command.line - 1


@pytest.mark.parametrize("prompt", PROMPTS, ids=lambda prompt: prompt.sample)
def test_each_prompt_matches_its_own_sample(prompt):
    line = f"{prompt.sample}ls -la"
    [found] = find_prompts(line)
    assert (found.prompt.sample, line[found.end :]) == (prompt.sample, "ls -la")


@pytest.mark.parametrize(
    "prompt",
    [
        "┌──(kali㉿kali)-[~]\n└─$ ",
        "┌─[me@parrot]─[~]\n└──╼ $",
        "╭─me@host ~/d ‹main›\n╰─➤  ",
        "root@host:~# ",
        "me@web.local:~$ ",
        "me@host$ ",
        "➜  d git:(main) ✗ ",
        "(venv) ➜  d ",
        "(base) (venv) me@host:~/d$ ",
        "me@host ~/d (main) [1]> ",
        "me@host ~> ",
        "[10:02:11] me@host:~$ ",
        "[Mar 09, 2025 - 10:02:11 (CET)] exegol-lab /workspace # ",
        "me@PC MINGW64 ~/d (main)\n$ ",
        "~/d on  main via 🐍 v3.12\n❯ ",
        "sh-5.1# ",
        "/ # ",
        "# ",
        "> ",
        "λ ",
        "PS C:\\> ",
        "PS> ",
        "PS /home/me> ",
        "[dc01]: PS C:\\Users\\A B> ",
        "C:\\Program Files (x86)> ",
        "me@host:~$ me@host:~$ ",
        "$ www-data@host:/var/www$ ",
    ],
)
def test_the_prompt_is_left_out_and_what_follows_is_output(commands, prompt):
    assert commands(f"{prompt}nmap -sC x\nHost is up\ngit version 2.39") == ["nmap -sC x"]


@pytest.mark.parametrize("label", ["", "bash"])
@pytest.mark.parametrize("prompt", ["$ ", ""])
@pytest.mark.parametrize(
    "command",
    [
        "ffuf -u U \\\n  -w list.txt",
        'for f in *.txt; do\n  if [ -s "$f" ]; then\n    echo done\n  fi\ndone',
        "while read -r host\ndo\n  ping -c1 $host\ndone < hosts",
        "cat > a.sh <<'EOF'\n# it's a comment\n\nls -la\nEOF",
        "python3 -c 'import os\nprint(os.getuid())'",
        "curl -s x |\n  jq . &&\n  echo ok",
        "ls -la \\\n  > out.txt",
        "tar -cf a.tar $(\n  ls\n)",
    ],
)
def test_a_command_of_several_lines_is_whole(commands, command, prompt, label):
    assert commands(f"{prompt}{command}\nIt's all done.", label) == [command]


@pytest.mark.parametrize(
    ("block", "command"),
    [
        ("$ for i in 1 2\n> do echo $i\n> done\n1\n2", "for i in 1 2\ndo echo $i\ndone"),
        ("% echo -n 'a\nquote> b'\na", "echo -n 'a\nb'"),
        ("$ cat <<E\ncat <<E\n> a\na\n> E\nE\na", "cat <<E\na\nE"),
        ("PS C:\\> ls `\n>> -Force\nMode", "ls `\n-Force"),
        ("C:\\> dir ^\nMore? /s\nVolume", "dir ^\n/s"),
        ("mysql> select *\n    -> from t;\n+--+", "select *\nfrom t;"),
        (">>> for i in x:\n...     print(i)\n...\n1", "for i in x:\n    print(i)"),
    ],
)
def test_secondary_prompts_are_left_out(commands, block, command):
    assert commands(block) == [command]


@pytest.mark.parametrize(
    "command",
    [
        "echo it's",
        'echo "open',
        "cat <<EOF",
        "for i in 1 2; do",
        "grep -r thm{",
        "cd C:\\Users\\",
        "smbclient -L \\\\\\\\host\\\\",
        "echo $((1<<2))",
        "ls # don't",
        "sleep 5 &",
    ],
)
def test_an_unfinished_command_does_not_swallow_its_output(commands, command):
    assert commands(f"$ {command}\nthat's thm{{x}} output\n$ id") == [command, "id"]


@pytest.mark.parametrize("label", ["", "bash", "text"])
@pytest.mark.parametrize(
    "block",
    [
        "me@h:~$\nnext line",
        "$ ^C",
        "# a comment",
        "# find the file that we need",
        "PORT   STATE SERVICE\n22/tcp open  ssh\n80/tcp open  http",
        "hunter2",
        "uid=0(root) gid=0(root)",
        "total 8\ndrwxr-xr-x  2 me me 4096 Jan  1 10:00 .",
        "ADMIN$          Disk      Remote Admin",
        "print$          READ ONLY",
        "$6$salt$abcdef",
        "$host = 'localhost';",
        "find the flag in the home folder",
        "nmap -sV shows the version of a service.",
        "usage: tool [-h] [-v]",
        "git version 2.39.2",
        "lhost => 192.0.2.1",
        "  ➜  Local:   http://localhost:5173/",
        "> app@1.0.0 build",
        "bob@example.com: Permission denied (publickey).",
        "/etc/passwd\n/usr/bin/sudo",
    ],
)
def test_output_and_prose_are_not_commands(commands, block, label):
    assert commands(block, label) == []


def test_a_shell_label_vouches_for_tools_that_no_table_names(parse):
    note = "```bash\nKRB5CCNAME=a unheard-of-tool -k x\nfrobnicate all\n. venv/bin/activate\n```"
    found = parse(note).commands
    assert [command.line for command in found] == [2, 3, 4]
    assert [command.tools for command in found[:2]] == [["unheard-of-tool"], ["frobnicate"]]


def test_an_unlabelled_block_can_mix_prose_output_and_commands(commands):
    block = (
        "first we scan it\nnmap -p- x\n22/tcp open ssh\n\n$ id\nuid=0(root)\n\n"
        "then get a shell\n\nnc -lvnp 4444\nstty raw -echo\nlistening on 4444"
    )
    assert commands(block) == ["nmap -p- x", "id", "nc -lvnp 4444", "stty raw -echo"]


def test_only_an_unmistakable_command_is_taken_from_prose(parse):
    note = "Look:\nfind / -perm -4000\nnmap -sV shows versions\ncurl -L follows a/b to the end"
    assert [(c.line, c.text) for c in parse(note).commands] == [(2, "find / -perm -4000")]


def test_what_a_printed_file_holds_was_not_typed(commands):
    block = "me@h:~$ cat notes\n# gcc -o a a.c\n\nrm -rf build/\nme@h:~$ id"
    assert commands(block) == ["cat notes", "id"]


def test_a_comment_is_the_purpose_of_the_commands_that_it_touches(parse):
    note = "Lead\n```sh\n# Build\ncmake .\nmake\nmake test  # Check\n\necho 'a # b'\n```"
    assert [c.purpose for c in parse(note).commands] == ["Build", "Build", "Check", "Lead"]


def test_a_hash_is_a_comment_beside_bare_commands(commands):
    assert commands("# nmap -p- x\nnmap -F x", "bash") == ["nmap -F x"]
    assert commands("# make backups\n$ tar cf a.tar a", "bash") == ["tar cf a.tar a"]


def test_a_block_keeps_no_repeats_and_no_right_hand_prompt(commands):
    assert commands("└─$ ls\n└─$ ls        130 ⨯ 1 ⚙\n└─$ id") == ["ls", "id"]


@pytest.mark.parametrize(
    ("label", "block", "shell", "tools"),
    [
        ("powershell", "$c = Get-Credential", "powershell", ["get-credential"]),
        ("ps1", "Get-X -Filter @{\n  Id = 1\n} | Out-File a", "powershell", ["get-x", "out-file"]),
        ("", "Get-Process -Name x", "powershell", ["get-process"]),
        ("cmd", "net user bob /domain", "cmd", ["net"]),
        ("sql", "SELECT 1\nFROM t;", "sql", ["sql"]),
        ("http", "GET / HTTP/1.1\nHost: x", "http", ["http"]),
        ("python", "python3 solve.py --remote", "bash", ["python3"]),
        ("", "msf6 > use exploit/x", "msf", ["msfconsole"]),
        ("", "ftp> get a", "repl", ["ftp"]),
    ],
)
def test_other_shells_and_tool_prompts(parse, label, block, shell, tools):
    [command] = parse(f"```{label}\n{block}\n```").commands
    assert (command.shell, command.tools) == (shell, tools)
    assert block.endswith(command.text)


@pytest.mark.parametrize(
    ("note", "purpose"),
    [
        ("Unpack it:\n\n`tar xf a.tgz`\n", "Unpack it:"),
        ("Unpack it\n`tar xf a.tgz`\n", "Unpack it"),
        ("- Unpack it:\n\n`tar xf a.tgz`\n", "Unpack it:"),
        ("Other\n`pwd x y z of`\nUnpack it\n`$ tar xf a.tgz`\n", "Unpack it"),
        ("- `tar xf a.tgz` - unpack it\n", "unpack it"),
        ("- **Unpack**: `tar xf a.tgz`\n", "Unpack:"),
        ("| Do | Run |\n|-|-|\n| Unpack | `tar xf a.tgz` |\n", "Unpack"),
        ("Unpack\n[it](x):\n\n![](shot.png)\n\n```\ntar xf a.tgz\n```", "Unpack it:"),
        ("> [!tip] Unpack\n> it\n> ```\n> tar xf a.tgz\n> ```", "Unpack it"),
        ("Files\n```bash\n# Unpack\n# it\ntar xf a.tgz\n```", "Unpack it"),
        ("Another topic\n\n## Files\n```\ntar xf a.tgz\n```", ""),
        ("word " * 100 + "\n```\ntar xf a.tgz\n```", ("word " * 60).strip()),
    ],
)
def test_a_command_has_the_purpose_that_its_author_gave(parse, note, purpose):
    assert [(c.text, c.purpose) for c in parse(note).commands] == [("tar xf a.tgz", purpose)]


@pytest.mark.parametrize(
    "note", ["See `tar xf` for more.", "The answer:\n\n`hunter2`", "It costs\n$ 5 a month"]
)
def test_a_mention_is_not_a_command(parse, note):
    assert parse(note).commands == []


@pytest.mark.parametrize("gold", ["nl2bash", "nl2sh-alfa"])
def test_any_real_command_alone_behind_a_prompt_comes_back_whole(commands, gold):
    lines = shared(f"data/gold/{gold}/corpus.jsonl").read_text(encoding="utf-8").splitlines()
    texts = [json.loads(line)["text"].strip() for line in lines]
    assert len(texts) > 500
    assert [text for text in texts if commands(f"$ {text}", "bash") != [text]] == []


def test_a_fence_directly_under_a_summary_is_still_a_fence(parse):
    tags = "<details>\n<summary>Show the scan</summary>"
    document = parse(f"{tags}\n```bash\nls -l\n\n# all\nnmap -p- host\n```\n</details>\n\n# Next\n")
    assert [(command.text, command.purpose) for command in document.commands] == [
        ("ls -l", "Show the scan"),
        ("nmap -p- host", "all"),
    ]
    assert [section.headings for section in document.sections] == [[], ["Next"]]
