import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldvault.core.text import decode
from tests.support import REPOSITORY


def texts(document):
    return [document.text.encode()[c.start : c.end].decode() for c in document.chunks]


def test_sections_nest_and_chunks_hold_only_their_bodies(parse):
    document = parse(
        "---\na: b\n---\nIntro\n# A\n### B\nfour words right here\n## C\n## D\n```\n# x\n```"
    )
    assert [section.headings for section in document.sections] == [
        [],
        ["A"],
        ["A", "B"],
        ["A", "C"],
        ["A", "D"],
    ]
    assert texts(document) == ["Intro", "four words right here", "", "```\n# x\n```"]
    assert [(c.section, c.line) for c in document.chunks] == [(0, 4), (2, 7), (3, 8), (4, 10)]


@pytest.mark.parametrize("text", ["", "\n\n", "---\ntitle: T\n---", "# Only a title"])
def test_a_note_with_no_body_has_one_empty_chunk(parse, text):
    assert texts(parse(text)) == [""]


def test_a_paragraph_above_a_rule_is_not_a_heading(parse):
    assert len(parse("pasted\noutput\n------\n").sections) == 1


@pytest.mark.parametrize(("mode", "sizes"), [("notes", [1, 1, 1]), ("unified", [2, 1])])
def test_a_long_section_is_cut_between_its_blocks(parse, mode, sizes):
    paragraph = "\n".join(["é" * 99] * 12)
    document = parse("\n\n".join([paragraph] * 3), mode=mode)
    assert texts(document) == ["\n\n".join([paragraph] * size) for size in sizes]


@pytest.mark.parametrize("unit", ["word ", "x", "数"])
def test_one_very_long_line_is_all_indexed(parse, unit):
    line = unit * (175_000 // len(unit))
    pieces = texts(parse(line))
    assert (" " * unit.endswith(" ")).join(pieces) == line.strip()
    assert 2900 < max(map(len, pieces)) <= 3000


def test_output_is_marked_as_pasted_and_what_the_author_wrote_is_not(parse):
    text = "Why\n```\n# Check\n$ id\nuid=0\n$ ls\na\n```\n```ini\nkey=1\n```\n"
    [chunk] = parse(text).chunks
    spans = zip(chunk.pasted[::2], chunk.pasted[1::2], strict=True)
    assert [text[start:end] for start, end in spans] == ["uid=0\n", "a\n```"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    ],
    ids=["CRLF", "BOM", "UTF-16"],
)
def test_how_a_note_was_saved_makes_no_difference(parse, save):
    text = (REPOSITORY / "examples/writeups/boxes/Drawbridge (Hard).md").read_text(encoding="utf-8")
    assert parse(text).commands
    assert parse(decode(save(text))) == parse(text)


FRAGMENTS = [
    *"\n\n\n\t `'\"\\|#>-*[](){}<:=$é数\0\x0c\x85\xa0\u2028",
    *("```", "```bash", "```python", "```sql", "~~~", "---\n", "===", "# ", "> ", "- ", "    "),
    *(
        "$ ",
        "me@h:~$ ",
        "PS C:\\> ",
        "mysql> ",
        "    -> ",
        "cat a",
        "nmap -p 1",
        "sudo ",
        "<<E",
        "E",
    ),
    *("for i in 1; do", "done", "#!/bin/sh", "import a", "[[a]]", "[a](b)", "a: ", "tags: ", "&a"),
    *("*a", "<div>", "<pre>", "|-|", "\n\n", "\n```\n", "`ls -l`", "word " * 200, "\x1b[0m"),
]


@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS), min_size=5, max_size=60).map("".join))
def test_any_text_is_covered_once_and_everything_points_into_it(parse, text):
    document, data = parse(text, mode="notes"), text.encode()
    for index, section in enumerate(document.sections):
        pieces = [data[c.start : c.end] for c in document.chunks if c.section == index]
        assert b"".join(b"".join(pieces).split()) == b"".join(
            data[section.start : section.end].split()
        )
    for chunk in document.chunks:
        assert len(data[chunk.start : chunk.end].decode()) <= 1500
        edges = [chunk.start, *chunk.pasted, chunk.end]
        assert edges == sorted(edges) and len(edges) % 2 == 0
    for found in (*document.commands, *document.scripts, *document.links):
        assert data[: found.start].count(b"\n") == found.line - 1
    assert all(command.text.strip() for command in document.commands)
    assert document.chunks
