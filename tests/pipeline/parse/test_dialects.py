"""Markdown as other programs write it."""

from textwrap import indent

import pytest

from fieldvault.core.markdown.dialects import CommonMark
from fieldvault.schemas.tools import writeups
from fieldvault.schemas.tools.find import FIND
from fieldvault.serve.notes.links import backlinks
from fieldvault.serve.notes.note import find_note
from fieldvault.serve.notes.resolver import Resolver
from fieldvault.serve.tools import toolsets

CONTENT = "Copy it, #backup, as in [this](t.md):\n\n```bash\n# Mirror\nrsync -a a/ b/\n```\n"
TABLE = "+----+\n| id |\n+----+\n|  1 |\n+----+\n1 row in set"
CONTAINERS = {
    "admonition": f'!!! note "Café"\n{indent(CONTENT, "    ")}',
    "collapsed": f"???+ tip\n\n{indent(CONTENT, chr(9))}",
    "tab": f'=== "A"\n\n    nothing\n\n=== "B"\n\n{indent(CONTENT, "    ")}',
    "nested": f'- item\n\n    !!! note\n\n        === "B"\n\n{indent(CONTENT, " " * 12)}',
    "mdx": f'<Tabs>\n  <TabItem value="a">\n{indent(CONTENT, "    ")}  </TabItem>\n</Tabs>\n',
    "mdx, wide": f"<Tabs>\n    <TabItem>\n\n{indent(CONTENT, ' ' * 8)}    </TabItem>\n</Tabs>\n",
    "mdx, flat": f'<TabItem value="a">\n{CONTENT}</TabItem>\n',
    "hugo": f'{{{{< tab name="A" >}}}}\n\n{indent(CONTENT, "    ")}{{{{< /tab >}}}}\n',
    "pymdown": f"/// tab | A\n{CONTENT}///\n",
    "docusaurus": f":::tip Mind\n{CONTENT}:::\n",
    "logseq": f"## Jobs\ncollapsed:: true\n\t- a\n\t\t- {indent(CONTENT, chr(9) * 2 + '  ')[4:]}",
    "obsidian": f"````ad-tip\n{CONTENT}````\n",
    "obsidian, one length": f"```ad-tip\n{CONTENT}```\n",
    "myst": f"````{{note}}\n{CONTENT}````\n",
}


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_what_a_container_holds_is_markdown(parse, container):
    note = f"# Title\n\n{container}\n## Next\n\n    #code [no](no.md)\n"
    document = parse(note, mode="notes")
    [command], [link] = document.commands, document.links
    assert (command.text, command.purpose, document.tags) == (
        "rsync -a a/ b/",
        "Mirror",
        ["backup"],
    )
    assert "rsync" in note.split("\n")[command.line - 1]
    assert note.encode()[link.start : link.end] == b"[this](t.md)"
    assert document.sections[-1].headings == ["Title", "Next"]


@pytest.mark.parametrize("layout", ["```\n{}```", "    {}"])
def test_a_container_that_is_only_quoted_stays_as_written(parse, layout):
    quoted = "$ cat <<E\n!!! note\n    a\n# b\n\t- c\nE\n"
    note = layout.format(quoted if "`" in layout else indent(quoted, "    ")[4:])
    [command] = parse(note).commands
    assert "!!! note\n" in command.text and "\t- c" in command.text


def test_the_page_learns_each_containers_kind_and_title():
    note = (
        '!!! warning "Mind é"\n    a\n\n=== "Linux"\n\n'
        '<TabItem value="a" label="Mac">\n</TabItem>\n'
        '{% hint style="info" %}\n{% endhint %}\n:::tip[Be quick]\n:::\n```ad-faq\n```\n'
    ).encode()
    respelt = CommonMark(note)
    assert len(respelt.text.encode()) == len(note)
    assert [marker[2:] for marker in respelt.markers] == [
        *(("warning", "Mind é"), ("tab", "Linux"), ("tabitem", "Mac"), ("", "")),
        *(("hint", ""), ("", ""), ("tip", "Be quick"), ("", ""), ("faq", ""), ("", "")),
    ]


@pytest.mark.parametrize(
    ("label", "block", "found"),
    [
        ("{code-block} bash", ":caption: Set up\n\nfrobnicate all", ["frobnicate all"]),
        ("", "➜ lantern nmap -sV x\nopen\n➜ lantern frob all", ["nmap -sV x", "frob all"]),
        ("", "➜ sudo nmap -sV x", ["sudo nmap -sV x"]),
        ("", 'laptop% bindkey -L\nbindkey "^A" x', ["bindkey -L"]),
        ("", "laptop% setopt autocd", ["setopt autocd"]),
        ("bash", "./install.sh", ["./install.sh"]),
        ("bash", "./a.txt\n./b.txt", []),
        ("", "C:\\> curl -X PUT \\\n  https://x", ["curl -X PUT \\\n  https://x"]),
        ("", "C:\\a> dir \\\nVolume in drive C", ["dir \\"]),
        ("sql", f"mysql> SELECT id\nFROM a;\n{TABLE}", ["SELECT id\nFROM a;"]),
        ("sql", f"> SELECT 1;\n{TABLE}\n> SELECT 2;", ["SELECT 1;", "SELECT 2;"]),
        ("sql", f"MySQL  db:33060 SQL > SELECT 1;\n{TABLE}", ["SELECT 1;"]),
        (
            "sql",
            f"SELECT 1;\n{TABLE}\nSELECT 2;\n id\n----\n 2\n(1 row)",
            ["SELECT 1;", "SELECT 2;"],
        ),
        ("sql", "SELECT a\n------\nFROM b;", ["SELECT a\n------\nFROM b;"]),
        ("javascript", "export const db =", []),
        ("yaml", "volumes:\n  - ~/data:/data # keeps the files", []),
        ("nginx", "root /var/www # the site", []),
        ("bash", "cd /tmp # go there", ["cd /tmp # go there"]),
        ("", "/app # ls\na\n/app # frob", ["ls", "frob"]),
        ("", "host:~ # frob", ["frob"]),
    ],
)
def test_a_block_gives_its_commands_and_nothing_else(commands, label, block, found):
    assert commands(block, label) == found


def test_logseqs_properties_are_fields(parse):
    note = "title:: Night jobs\nalias:: cron, [[a, b]]\ntags:: ops, [[on call]] #db\n\n- text\n"
    document = parse(note, mode="notes")
    assert (document.title, document.tags) == ("Night jobs", ["ops", "on call", "db"])
    assert document.aliases == ["cron", "a, b", "Night jobs"]
    assert parse("- text", "pages/ops___backup.md").title == "ops/backup"


@pytest.mark.parametrize(
    ("written", "path"),
    [
        ("[[ops/backup]]", "pages/ops___backup.md"),
        ("[x](g/)", "docs/g/index.md"),
        ("[x](g/)", "docs/g.md"),
        ("[x](g)", "docs/g/README.md"),
        ("[x](../g/#part)", "docs/g.md"),
        ("[x](/docs/g/)", "docs/g/_index.md"),
        ('[x]({{< relref "t.md" >}})', "docs/t.md"),
        ('{{% ref "/blog/t#part" %}}', "blog/t.md"),
        ("[x]({% post_url 2024-01-02-t %})", "_posts/2024-01-02-t.markdown"),
        ('<a class="b" href="t.md">x</a>', "docs/t.md"),
        ("[[t]]", "t.Rmd"),
    ],
)
def test_a_link_leads_to_the_file_that_its_program_would_serve(parse, written, path):
    [link] = parse(f'{written}\n\n`{written}` <a href="https://x/t.md">').links
    assert Resolver.of([path, "docs/a.md"]).resolve(link.target, "docs/a.md", link.kind) == path


@pytest.mark.parametrize(
    "heading",
    [
        "Restore it {#id}",
        "**Restore** it",
        "Restore&#x20;it",
        "**Restore&#x20;**it",
        "*Restore* [[a|it]]",
    ],
)
def test_a_title_is_plain_text(parse, heading):
    assert parse(f"# {heading}\n").title == "Restore it"


@pytest.mark.parametrize(
    ("note", "tags"),
    [
        ("# A\n###### tags: `db` `on call`\ntext", ["db", "on call"]),
        ("# A\n- #[[on call]] `#[[no]]`", ["on call"]),
        ("# A {: #id }", []),
        ("---\ntags: db ops\n---\n# A", ["db", "ops"]),
        ("---\ntags: on call, db\n---\n# A", ["on call", "db"]),
        ("---\ntags: [on call]\n---\n# A", ["on call"]),
    ],
)
def test_tags_as_hackmd_and_jekyll_write_them(parse, note, tags):
    document = parse(note, mode="notes")
    assert (document.tags, document.sections[-1].headings) == (tags, ["A"])


@pytest.mark.parametrize(
    ("field", "path", "date"),
    [
        ("created: 2024-03-05", "a.md", "2024-03-05"),
        ("date: 2024/03/05", "2020-01-01.md", "2024-03-05"),
        ("date: March 5, 2024", "a.md", "2024-03-05"),
        ("Creation date: 5th Mar 2024 10:00", "a.md", "2024-03-05"),
        ("date: 25.03.2024", "a.md", "2024-03-25"),
        ("date: 2024-03-05T10:00", "a.md", "2024-03-05T10:00"),
        ("date: 01/02/2024", "a.md", None),
        ("date: soon", "2024-03-05.md", "2024-03-05"),
        ("a: b", "_posts/2025-03-08-title.md", "2025-03-08"),
        ("a: b", "journals/2024_03_05.md", "2024-03-05"),
        ("a: b", "log/2024/03/05.md", "2024-03-05"),
        ("a: b", "CVE-2021-41773 2024-13-01.md", None),
    ],
)
def test_a_note_has_the_date_that_it_states_or_is_named_for(parse, field, path, date):
    assert parse(f"---\n{field}\n---\n", path).date == date


def test_every_suffix_of_markdown_is_indexed(workspace):
    names = ["a.markdown", "b.mdx", "c.MD", "d.qmd", "e.Rmd"]
    for name in names:
        workspace.write(name, f"```{{bash}}\necho {name}\n```")
    workspace.build()
    found = workspace.vault.snapshot().db.execute("SELECT text FROM commands ORDER BY text")
    assert [text for (text,) in found] == [f"echo {name}" for name in names]


def test_only_command_vaults_tools_call_an_ordinary_note_a_box(workspace):
    workspace.write("soup.md", "# Soup\n\nSimmer it.\n\n    $ timer 20\n")
    workspace.write("lame.md", "# Lame\n\nSimmer it.\n\n    $ cat root.txt\n")
    workspace.build()

    def ask(tool, **arguments):
        return toolsets.call(tool, workspace.vault, arguments)

    assert {hit["path"] for hit in ask(FIND, query="simmer", tags=["box"])["results"]} == {
        "lame.md"
    }
    assert [tag["writeup_count"] for tag in ask(writeups.LIST_TAGS)["results"]] == [2]
    assert len(ask(writeups.SEARCH_COMMANDS, tags=["box"])["results"]) == 2


def test_backlinks_reach_a_page_by_its_folder_or_namespace(workspace):
    workspace.write("a.md", "[x](g/) [[ops/backup]]")
    workspace.write("g/index.md", "text")
    workspace.write("pages/ops___backup.md", "text")
    workspace.build()
    snapshot = workspace.vault.snapshot()
    for note_id in ("g/index", "pages/ops___backup"):
        assert backlinks(snapshot, find_note(snapshot, note_id)) == ["a"]
