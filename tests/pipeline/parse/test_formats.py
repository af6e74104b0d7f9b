"""Each format, on files that its own program wrote, and on damaged ones."""

import json
import subprocess
import sys
from contextlib import closing, suppress

import apsw
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldvault.core.errors import BadInput
from fieldvault.pipeline.parse.formats import render
from fieldvault.pipeline.parse.formats.terminal import as_shown
from fieldvault.schemas import formats
from fieldvault.serve.picker.placeholders import blanks_of
from tests.support import REPOSITORY

SAMPLES = REPOSITORY / "tests" / "fixtures" / "formats"
NAMES = sorted(file.name for file in SAMPLES.iterdir() if file.suffix != ".md")
TYPED = [
    "grep --color=always café hosts.txt",
    "wc -l hosts.txt",
    "sort hosts.txt | uniq -c | sort -rn | head -n 20 | cut -c 1-60 | tr a-z A-Z | tail -n 1",
    "wc -l hosts.txt | cat",
    "less hosts.txt",
    "du -sh hosts.txt",
    "for n in 1 2\ndo echo $n\ndone",
    "exit",
]


def sample(name):
    return (SAMPLES / name).read_bytes()


def node(content, **attributes):
    stated = "".join(f' {key}="{value}"' for key, value in {"name": "A", **attributes}.items())
    return f'<cherrytree><node{stated}>{content}</node><node name="Z"/></cherrytree>'


def lines_of(*values):
    return "".join(f"{json.dumps(value)}\n" for value in values)


@pytest.fixture(scope="session")
def read(parse):
    def read(name, content=None):
        data = content.encode() if isinstance(content, str) else content
        return parse(render(name, sample(name) if data is None else data), name)

    return read


def texts(document):
    return [command.text for command in document.commands]


def placed(document, records):
    return [" > ".join(document.sections[record.section].headings) for record in records]


@pytest.mark.parametrize("each", formats.FORMATS, ids=lambda each: each.name)
def test_each_suffix_names_one_format_whatever_its_case(each):
    for suffix in each.suffixes:
        assert formats.format_of(f"a.b/Note{suffix.upper()}") is each
        assert formats.format_of(f"a{suffix}/note") is None


def test_the_scanner_loads_no_parser():
    script = "import sys, fieldvault.pipeline.sources.files; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "fieldvault.schemas.formats" in loaded
    assert not [name for name in loaded if name.startswith("fieldvault.pipeline.parse")]


@pytest.mark.parametrize("name", ["cherrytree.ctd", "cherrytree.ctb", "cherrytree.html"])
def test_a_cherrytree_node_is_a_section(read, name):
    document = read(name)
    assert texts(document) == [
        *("nmap -p- 192.0.2.7", "smbclient -L 192.0.2.7 -N", "rsync -a loot/ backup/")
    ]
    assert document.commands[1].purpose == "Then list the shares:"
    assert [(s.language, s.libraries) for s in document.scripts] == [("python", ["requests"])]
    assert "| 445 | smb |" in document.text.partition("| Port | Service |")[2]
    assert "not a heading" not in str(document.sections)
    if not name.endswith("html"):
        assert placed(document, document.commands) == [*["Lantern > Recon"] * 2, "Upkeep"]
        assert (document.title, document.tags) == ("cherrytree", ["linux", "web"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.ctd", node('<rich_text foreground="#f00">└─</rich_text><rich_text># id</rich_text>')),
        ("a.ctd", node('<rich_text family="monospace">$ i</rich_text>'
            '<rich_text family="monospace" weight="heavy">d\nroot</rich_text>')),
        ("a.ctd", node("<rich_text>&lt;script&gt;\n```\n\n$ id</rich_text>")),
        ("a.html", "<p><span>└─</span><b># id</b><br>&lt;?php</p><h1>Z</h1>"),
        ("a.html", "<pre><code>$&nbsp;id<br>root</code></pre><script>$ ls</script><h1>Z</h1>"),
        ("a.org", "#+BEGIN_SRC sh\n$ id\n<!--\n* Z\n"),
    ],
)  # fmt: skip
def test_neither_styles_nor_stray_markup_cost_a_command_or_a_later_section(read, name, content):
    document = read(name, content)
    assert (texts(document), document.sections[-1].headings) == (["id"], ["Z"])


def test_org_keeps_its_lines_tags_and_properties(read):
    document = read("emacs.org")
    lines = sample("emacs.org").decode().split("\n")
    assert [(c.text, c.purpose) for c in document.commands] == [
        ("printf '%s\\n' a.dump b.dump | wc -l", "Count the dumps, as the runbook says:"),
        ("pg_restore -l a.dump", "Lists a dump"),
    ]
    assert all(command.text in lines[command.line - 1] for command in document.commands)
    assert lines[document.scripts[0].line - 1].strip() == "import boto3"
    assert (document.title, document.date) == ("Nightly backups", "2024-03-05")
    assert document.tags == ["ops", "db", "on_call"]
    assert json.loads(document.front_matter)["host"] == "db1"
    assert [link.target for link in document.links] == ["runbook.md"]


def test_an_org_list_of_terms_is_a_cheat_sheet(read):
    document = read("a.org", "# -*- mode: org -*-\n#+title: Net\n- ~ip a~ :: List the addresses\n")
    assert [(c.text, c.purpose) for c in document.commands] == [("ip a", "List the addresses")]
    assert document.title == "Net"


def test_a_notebook_gives_its_shell_commands_by_cell(read):
    document = read("jupyter.ipynb")
    assert [(c.text, c.purpose) for c in document.commands] == [
        ("wc -l hosts.txt", "Count the hosts of the café:"),
        ("grep --color=always db hosts.txt", "Find the databases"),
        ("cut -d' ' -f1 hosts.txt", ""),
    ]
    assert placed(document, document.commands) == [f"Host census > Cell {n}" for n in (2, 3, 4)]
    assert [script.language for script in document.scripts] == ["python"]
    assert "Cell 5\n\n- Two hosts remain." in document.text
    assert "db1 café" in document.text and "\x1b" not in document.text


def test_a_cheat_sheet_keeps_its_names_for_the_picker(read):
    document = read("navi.cheat")
    loop = "for id in $(docker ps -aq); do\n  docker rm $id\ndone"
    assert [(c.line, c.text, c.purpose) for c in document.commands] == [
        (4, "git checkout <branch>", "Change to the café's branch"),
        (7, "git archive <branch> \\\n  --output <file>.tar", "Archive a branch"),
        (17, loop, "Remove every stopped container"),
    ]
    assert document.tags == ["git", "on-call", "docker"]
    archive = document.commands[1]
    assert [blank.label for blank in blanks_of(archive.text, archive.template)] == [
        "BRANCH",
        "FILE",
    ]


def test_a_page_is_read_in_the_encoding_that_it_declares(read):
    assert (
        read("a.htm", '<meta charset="windows-1251"><h1>Заметка</h1>'.encode("cp1251")).title
        == "Заметка"
    )


def test_a_node_that_the_tree_has_lost_is_still_read(read):
    document = read("a.ctb", altered("UPDATE children SET father_id = node_id"))
    assert sorted(texts(document)) == sorted(texts(read("cherrytree.ctb")))


def test_a_page_gives_its_blocks_and_links(read):
    document = read("pandoc.html")
    assert texts(document) == ['pg_restore -l a.dump | grep "TABLE" > list && wc -l < list']
    assert placed(document, document.scripts) == ["Restore the café > Prune"]
    assert [link.target for link in document.links] == ["runbook.md"]


@pytest.mark.parametrize("name", [name for name in NAMES if name.endswith((".log", ".cast"))])
def test_a_recording_gives_what_was_run_and_not_what_was_rubbed_out(read, name):
    document = read(name)
    assert texts(document) == TYPED
    assert not [
        gone for gone in ("never", "grpe", "(END)", "search", "\x1b") if gone in document.text
    ]
    if name.endswith(".log"):
        lines = sample(name).split(b"\n")
        assert all(b"\x1b[?2004h" in lines[document.commands[n].line - 1] for n in (0, 3, 5, 7))


@pytest.mark.parametrize(
    ("output", "shown"),
    [
        ("10%\r55%\r100%\ndone", "100%\ndone"),
        ("a: wait\nb: wait\n\x1b[2A\x1b[2Ka: done\n\n$ id", "a: done\nb: wait\n\n\n$ id"),
        ("$ ls\na\n$ clear\n\x1b[H\x1b[2J\x1b[3J$ id", "$ ls\na\n$ clear\n$ id"),
        ("$ 日本\b\b\x1b[Kx", "$ 日x"),
        ("$ lxs-l\b\b\b\b\x1b[Ps\x1b[@ ", "$ ls -l"),
        ("☁\ufe0f $ ix\bd", "☁\ufe0f $ id"),
    ],
)
def test_output_is_read_as_it_was_left_on_the_screen(output, shown):
    assert as_shown(output) == f"{shown}\n"


@pytest.mark.parametrize(
    "recording",
    [
        json.dumps({"version": 1, "stdout": [[0, "$ i"], [1, "d\r\n"]]}, indent=1),
        lines_of({"version": 2}, [0, "i", "hidden\r"], [1, "o", "$ id\r\n"]) + '[2, "o", "cut',
        lines_of({"version": 3, "term": {"cols": 80}}, [0, "o", "$ id\r\n"], [1, "x", "0"]) + "# a",
    ],
)
def test_each_version_of_asciinema_is_read_without_its_keys(read, recording):
    document = read("a.cast", recording)
    assert texts(document) == ["id"] and "hidden" not in document.text


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["emacs.org", "navi.cheat", "jupyter.ipynb", "a.log", "a.txt"])
def test_line_ends_and_byte_order_marks_change_nothing(read, name, encoding, ending):
    text = sample(name).decode() if name in NAMES else "me@a:~$ ls café\nme@a:~$ df -h\n"
    saved = read(name, text.replace("\n", ending).encode(encoding))
    assert saved.commands and saved == read(name, text)


def test_a_marker_starts_a_section(read):
    events = [0, "o", "$ id\r\n$ "], [1, "m", "Disks"], [2, "o", "df -h\r\n"]
    document = read("a.cast", lines_of({"version": 2}, *events))
    assert (texts(document), placed(document, document.commands)) == (
        ["id", "df -h"],
        ["", "Disks"],
    )


def test_a_script_is_one_block_with_its_own_lines(read):
    document = read("copy.sh", "# Copy the photos\nrsync -a photos/ backup/\n")
    assert [(c.line, c.purpose) for c in document.commands] == [(2, "Copy the photos")]
    assert document.title == "copy"
    assert (
        read("copy.sh", document.text.replace(" ", "\xa0")).commands[0][3:]
        == document.commands[0][3:]
    )
    assert [s.language for s in read("a.py", "# A\nimport yaml\nprint(1)\n").scripts] == ["python"]
    assert texts(read("typescript", "me@a:~$ \x1b[1mid\x1b[0m\r\n")) == ["id"]


def altered(sql):
    with closing(apsw.Connection(":memory:")) as db:
        db.deserialize("main", sample("cherrytree.ctb"))
        db.execute(sql)
        return db.serialize("main")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cherrytree.ctz", None, "encrypted"),
        ("a.ctd", '<!DOCTYPE a [<!ENTITY e "x">]>' + node("&e;"), "entities"),
        ("a.ctd", '<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]>' + node("&e;"), "entities"),
        ("a.ctd", "<html/>", "not CherryTree's"),
        ("a.ctd", sample("cherrytree.ctd")[:900], "damaged"),
        ("a.ctb", sample("cherrytree.ctb")[:9000], "damaged"),
        (
            "a.ctb",
            altered("ALTER TABLE node RENAME TO a; CREATE VIEW node AS SELECT * FROM a"),
            "no table node",
        ),
        ("a.ipynb", sample("jupyter.ipynb")[:900], "damaged"),
        ("a.ipynb", '{"cells": [{"cell_type": "Code"}]}', "cell 1"),
        ("a.ipynb", "[]", "not that of a notebook"),
        ("a.ipynb", "[" * 100_000, "damaged"),
        ("a.cast", '{"version": 2}\nrubbish\n[0, "o", ""]', "line 2"),
        ("a.cast", '{"version": 9}', "format 9"),
        ("a.html", "<div>" * 5000, "nested too deeply"),
        ("a.log", bytes(100), "binary"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(read, name, content, cause):
    with pytest.raises(BadInput, match=cause):
        read(name, content)


PIECES = [
    *(b"\n", b"\r", b"\b", b"\0", b"\xff", b'"', b"[", b"]", b"{", b"<", b">", b"&", b"```", b"-1"),
    *(b"\x1b[9A", b"\x1b[99C", b"\x1b[9P", b"\x1b[0G", b"\x1b[", b"\\ud800", b"null", b"1e999"),
    *(b"\n* ", b"\n#+begin_src", b"\n% ", b"<pre>", b"<![", b"<table>", "\u0301日".encode()),
]
EDITS = st.tuples(
    st.floats(0, 1), st.integers(0, 40), st.sampled_from(PIECES) | st.binary(max_size=4)
)


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(edits=st.lists(EDITS, min_size=1, max_size=6))
def test_a_damaged_file_is_read_or_refused_and_keeps_its_lines(read, name, edits):
    data = sample(name)
    for share, length, piece in edits:
        at = int(share * len(data))
        data = data[:at] + piece + data[at + (len(piece) if name.endswith("ctb") else length) :]
    with suppress(BadInput):
        document = read(name, data)
        assert all(one.line <= document.text.count("\n") + 1 for one in document.commands)
        if name.endswith((".org", ".cheat")):
            assert document.text.count("\n") == render("a.md", data).count("\n")
