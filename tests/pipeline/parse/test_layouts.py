"""Ways of setting code apart, and prompts, beyond a tidy fence and `$ `."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

SCAN = "nmap -sV x > a.txt"
ESCAPED = "nmap -sV x &gt; a.txt"


@pytest.mark.parametrize(
    "block",
    [
        f"```bash\n{SCAN}```",
        f"```\n$ {SCAN}\nopen```",
        f"```\n{SCAN}\n        ```",
        f"```{SCAN}\nHost is up\n```",
        f"```$ {SCAN}\nopen```",
        f"```{SCAN}```",
        f"```bash {SCAN}```",
        f"<br>```{SCAN}```<br>",
        f"> ```\n> {SCAN}```",
        f"1. ```\n   {SCAN}```",
        f'<img src="a.png">\n```\n\n{SCAN}\n```',
        f"{{% highlight bash linenos %}}\n# Scan it\n\n{SCAN}\n{{% endhighlight %}}",
        f'{{{{< highlight sh "linenos=table" >}}}}\n{SCAN}\n{{{{< / highlight >}}}}',
        f"{{{{< highlight bash >}}}}{SCAN}{{{{< /highlight >}}}}",
        f"<pre>\n{ESCAPED}\n</pre>",
        f'<div class="codebox">\n<pre>$&nbsp;{ESCAPED}<br />\n\n# a remark</pre></div>',
        f'<div><pre><span style="color:red">$</span> {ESCAPED}<br>open<br>22</pre></div>',
        f'  <pre class="language-bash"><code><strong>{ESCAPED}\n  </strong></code></pre>',
        f"<code>{ESCAPED}</code>",
        f"<code>\n{ESCAPED}\n</code>",
    ],
)
def test_a_loosely_marked_block_is_code_and_ends_where_its_author_meant(parse, block):
    note = f"# Café\n\nScan it\n\n{block}\n\n## Next\n\nThen #recon\n\n```\n$ id\n```\n"
    document = parse(note)
    scan, last = document.commands
    assert (scan.text, scan.purpose, last.text) == (SCAN, "Scan it", "id")
    assert "nmap" in note.split("\n")[scan.line - 1]
    assert [section.headings[-1] for section in document.sections[1:]] == ["Café", "Next"]
    assert "recon" in document.tags


def test_every_fence_of_a_note_may_be_glued(parse):
    note = "```\nls -l```\ntext\n```\nls -a```\nmore\n```\nls -R```\n"
    assert [(c.line, c.text) for c in parse(note).commands] == [
        (2, "ls -l"),
        (5, "ls -a"),
        (8, "ls -R"),
    ]


def test_backticks_in_output_do_not_close_a_fence_that_closes_later(parse):
    document = parse("```\n$ cat a.md\nlike so:```\n# printed\n$ id\n```\n")
    assert [command.text for command in document.commands] == ["cat a.md", "id"]
    assert len(document.sections) == 1


@pytest.mark.parametrize(
    "note",
    [
        "```html\n<pre>\nls -la /tmp\n</pre>\n```",
        "<code>ls -la /tmp</code> lists it",
        "{% highlight bash %}\nnever closed",
        "The list ```rockyou.txt``` is long",
    ],
)
def test_markup_that_is_quoted_or_unfinished_is_no_block(parse, note):
    document = parse(f"{note}\n\n# Next\n")
    assert (document.commands, document.title) == ([], "Next")


def test_markup_in_an_indented_block_stays_as_written(parse):
    [command] = parse("    $ cat <<E\n    <pre>a</pre>\n    E\n").commands
    assert "<pre>a</pre>" in command.text


def test_commands_parted_by_html_breaks_are_on_the_line_that_holds_them(parse):
    note = "<pre>$ ls<br>a<br>$ ping <target></pre>\n\ntext\n\nmore\n"
    assert [(c.line, c.text) for c in parse(note).commands] == [(1, "ls"), (1, "ping <target>")]


def test_three_backticks_mark_a_command_even_in_a_sentence_or_of_an_unknown_tool(parse):
    note = "Crack it with ```john --show a``` now.\n\n```frobnicate all```\n"
    assert [command.text for command in parse(note).commands] == ["john --show a", "frobnicate all"]


def test_a_script_in_a_shortcode_is_a_script(parse):
    [script] = parse("{% highlight python %}\nimport pwn\nx = 1\n{% endhighlight %}").scripts
    assert (script.line, script.language, script.libraries) == (2, "python", ["pwn"])


@pytest.mark.parametrize(
    "line",
    [
        "sfc /scannow",
        "DISM /Online /Cleanup-Image /RestoreHealth",
        "Dism /Online /Get-Features",
        "DISM.exe /Online /Get-Features",
        "chkdsk C: /f /r",
        "w32tm /resync",
    ],
)
def test_windows_administration_needs_no_label(commands, line):
    assert commands(line) == [line]


@pytest.mark.parametrize("label", ["", "bash"])
@pytest.mark.parametrize(
    "output",
    ["HEAD /index.html HTTP/1.1", "a.txt  b.py  c.jar", "0f" * 16 + "  a.zip", "FTP CONFIG:"],
)
def test_requests_listings_and_sums_are_not_commands(commands, output, label):
    assert commands(output, label) == []


@pytest.mark.parametrize("label", ["", "bash"])
@pytest.mark.parametrize(
    "prompt",
    [
        "╭─ ~/d ··· ✔\n╰─ ",
        "╰─○ ",
        "╰─(venv) ± ",
        "└──╼ [★]$ ",
        "└─[$] <git:(main)> ",
        "┌──(kali㉿kali)-[~] └─$ ",
        "(kali㉿kali)-[~]$ ",
        "root💀kali:~# ",
        "me@htb[/htb]$ ",
        "me@corp.local@host:~$ ",
        "me@host$",
        ":~/lab# ",
        "sh-4.2#",
        "C:\\>",
        "➜ ~ ",
        "~/d ❯❯❯ ",
        "me :: ~/d » ",
        "me at host in ~/d $ ",
        "[me@host] ~ $ ",
        "10:02:11 me@host:~$ ",
        "[01;32mme@host[00m:[01;34m~[00m$ ",
        "\x1b]0;me@host: ~\ame@host:~$ ",
        "evil-winrm-py PS C:\\> ",
        "(Meterpreter 1)(C:\\Users) > ",
        "kali > ",
    ],
)
def test_a_themed_prompt_is_left_out(commands, prompt, label):
    block = f"{prompt}nmap -sC x\nHost is up\n{prompt}whoami\nwhoami\nroot"
    assert commands(block, label) == ["nmap -sC x", "whoami"]


def test_the_frame_of_a_prompt_is_not_part_of_the_command(commands):
    assert commands("╰─ ls -l      ─╯") == ["ls -l"]


@pytest.mark.parametrize("line", ["ssh me@host # ssh login", "cat ~/a > cat.txt"])
def test_a_bare_command_is_not_cut_at_a_sign(commands, line):
    assert commands(line, "bash") == [line]


def test_toml_front_matter_gives_its_keys_and_stays_in_the_body(parse):
    toml = 'title = "Lame"\ntags = ["smb", "ftp"]\ndate = 2024-01-02\n[params]\ntoc = true'
    document = parse(f"+++\n{toml}\n+++\n\nText\n", mode="notes")
    assert (document.title, document.tags, document.date) == ("Lame", ["smb", "ftp"], "2024-01-02")
    assert document.body_start == 0


@pytest.mark.parametrize("toml", ["title = Lame", "a = " + "[" * 3000, "a." * 3000 + "a = 1"])
def test_unreadable_toml_is_only_text(parse, toml):
    document = parse(f"+++\n{toml}\n+++\n")
    assert (document.title, document.front_matter) == ("note", "{}")


MARKUP = [
    *("```", "```bash", "~~~", "<pre>", "</pre>", "<code>", "</code>", "<br>", "<div>", "`"),
    *("{% highlight sh %}", "{% endhighlight %}", "$ ls -l", "# é", "---", "&#10;", "- ", "> "),
    *("    ", "\n", "\n", "\n", "\n\n"),
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(MARKUP), max_size=30).map("".join))
def test_any_jumble_of_markup_keeps_places_in_order_and_inside_the_note(parse, note):
    document = parse(note)
    assert all(1 <= command.line <= note.count("\n") + 1 for command in document.commands)
    edges = [edge for c in document.chunks for edge in (c.start, *c.pasted, c.end)]
    assert edges == sorted(edges)


def test_a_hash_that_has_proved_to_be_the_prompt_vouches_for_other_programs(commands):
    block = "# id\nroot\n# frobnicate --all\n# ./exploit\n# that worked"
    assert commands(block) == ["id", "frobnicate --all", "./exploit"]


def test_a_language_chosen_for_its_colours_does_not_make_a_session_a_script(parse):
    block = "# nmap -sV x\nssh (protocol 2.0)\nOS: Linux;"
    session, script = (parse(f"```{label}\n{block}\n```") for label in ("js", "python"))
    assert ([command.text for command in session.commands], session.scripts) == (["nmap -sV x"], [])
    assert (script.commands, len(script.scripts)) == ([], 1)


@pytest.mark.parametrize("layout", ["> {}", "- {}", "➜ {}", "!!! note\n    {}", "**`{}`**"])
def test_a_command_set_off_without_a_fence_is_found(parse, layout):
    [command] = parse(layout.format("nmap -sV 192.0.2.1")).commands
    assert command.text == "nmap -sV 192.0.2.1"


@pytest.mark.parametrize(
    ("note", "title"),
    [
        ("![](banner.png)\n\n# Lame\n", "Lame"),
        ("\nLame\n====\n", "Lame"),
        ("output\n\nID\n====\n", "note"),
        ("output\n" * 11 + "# site rules\n", "note"),
    ],
)
def test_only_a_heading_near_the_top_is_a_writeups_title(parse, note, title):
    assert parse(note).title == title
    assert parse(note, mode="notes").title != "note"


def test_entities_in_an_unfenced_command_are_read_as_the_page_shows_them(parse):
    [command] = parse("curl -s host/?a&copy=1 &gt; out.txt").commands
    assert command.text == "curl -s host/?a&copy=1 > out.txt"


def test_a_command_that_the_terminal_echoed_on_its_own_line_is_stored_once(commands):
    assert commands("$ ls -la            ls -la\ntotal 0\n$ echo a   b") == ["ls -la", "echo a   b"]
