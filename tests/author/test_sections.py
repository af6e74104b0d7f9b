import codecs
import random
from functools import partial

import pytest

from fieldvault.core.errors import BadInput, NotFound

NOTE = """---
title: Cache
---
# Cache

## Steps

One.

### Verify

~~~sh
# a comment, not a heading
~~~

## Notes
Tight.
## End"""


@pytest.fixture
def note(notebook):
    notebook.write("cache.md", NOTE)
    return notebook


@pytest.mark.parametrize(
    ("heading", "old", "new"),
    [
        ("Steps", "~~~\n\n## Notes", "~~~\n\nNew.\n\n## Notes"),
        ("Notes", "Tight.\n", "Tight.\n\nNew.\n\n"),
        ("End", "## End", "## End\n\nNew.\n"),
    ],
)
def test_append_goes_after_the_subsections_with_a_blank_line_each_side(note, heading, old, new):
    note.append("cache", [" Cache ", heading], "\r\nNew.\r\n\r\n")
    assert note.text("cache.md") == NOTE.replace(old, new)


@pytest.mark.parametrize(
    ("content", "between"),
    [
        ("New.", "\nNew.\n\n"),
        ("", "\n"),
        ("## Steps\n\nNew.", "\nNew.\n\n"),
        ("    ls", "\n    ls\n\n"),
    ],
)
def test_replace_keeps_the_heading_and_swaps_the_subsections(note, content, between):
    note.replace("cache", ["Cache", "Steps"], content)
    head, tail = NOTE[: NOTE.index("\nOne.")], NOTE[NOTE.index("## Notes") :]
    assert note.text("cache.md") == head + between + tail


@pytest.mark.parametrize("path", [["Steps"], ["Cache", "steps"], []])
def test_a_miss_lists_the_paths_that_exist(note, path):
    with pytest.raises(NotFound) as refusal:
        note.append("cache", path, "New.")
    listed = [line.strip() for line in str(refusal.value).split("\n")[1:]]
    below = ["Steps", "Steps > Verify", "Notes", "End"]
    assert listed == ["Cache", *(f"Cache > {name}" for name in below)]


def test_an_ambiguous_path_names_its_lines(notebook):
    notebook.write("log.md", "# Log\n## Day\na\n## Day\nb\n")
    with pytest.raises(BadInput, match="lines 2, 4"):
        notebook.replace("log", ["Log", "Day"], "c")


def test_a_heading_is_found_as_written_or_as_shown(notebook):
    notebook.write("a.md", "Title\n=====\n\n## **Bold** move ##\n")
    notebook.append("a", ["Title", "**Bold** move"], "One.")
    notebook.append("a", ["Title", "Bold move"], "Two.")
    assert notebook.text("a.md").endswith("##\n\nOne.\n\nTwo.\n")


@pytest.mark.parametrize(
    ("content", "cause"), [(" \n", "blank"), ("```sh\nls", "fence"), ("a\0", "NUL")]
)
def test_content_that_would_harm_the_note_is_refused(note, content, cause):
    with pytest.raises(BadInput, match=cause):
        note.append("cache", ["Cache", "Steps"], content)
    assert note.text("cache.md") == NOTE


BLOCKS = [
    "Prose with trailing spaces.  ",
    "日本語 🔥 e\u0301 \u2028 \x0c \x85",
    "caf<BAD> and <BAD><BAD>",
    "```\n# no heading\n\n```",
    "~~~text\n## Part 1\n~~~",
    "- item\n\t- nested",
    "> quoted\n\n\n",
    "mysql -u app -pHunter2-" + "Zebra9 shop",
    "stray \0 byte in an otherwise ordinary line",
]
FORMS = [
    (b"", "utf-8", b"\xe9"),
    (codecs.BOM_UTF8, "utf-8", b"\xe2\x82"),
    (codecs.BOM_UTF16_LE, "utf-16-le", b"\x00\xdc"),
    (codecs.BOM_UTF16_BE, "utf-16-be", b"\xdc\x00"),
]


def random_note(chance):
    """The bytes before the first heading, and each section's path, level, heading and text."""
    mark, encoding, bad = chance.choice(FORMS)
    ends = chance.choice([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]])

    def saved(text):
        lines = "".join(line + chance.choice(ends) for line in text.split("\n"))
        return lines.encode(encoding).replace("<BAD>".encode(encoding), bad)

    head = mark + saved(
        chance.choice(["---\ntitle: 'A: b'  # why\n\ntags:\n  - x\n---", "Lead.\n"])
    )
    sections, above = [], []
    for number in range(chance.randint(1, 7)):
        level = chance.randint(1, 4)
        above = [*(outer for outer in above if outer[0] < level), (level, f"Part {number}")]
        heading = f"{'#' * level} Part {number}"
        if level < 3 and chance.random() < 0.3:
            heading = f"Part {number}\n{' =-'[level] * 5}"
        text = b"".join(
            saved(f"{block}\n") for block in chance.sample(BLOCKS, chance.randint(0, 3))
        )
        sections.append(([name for _, name in above], level, saved(heading), text))
    return head, sections, encoding


def test_a_section_edit_changes_no_byte_outside_its_section(notebook):
    chance = random.Random(6)
    for _ in range(200):
        head, sections, encoding = random_note(chance)
        pieces = [heading + text for *_, heading, text in sections]
        file = notebook.write("note.md", head + b"".join(pieces))
        index = chance.randrange(len(sections))
        path, level, heading, _ = sections[index]
        later = range(index + 1, len(sections))
        stop = next((other for other in later if sections[other][1] <= level), len(sections))
        before, after = head + b"".join(pieces[:index]) + heading, b"".join(pieces[stop:])
        was = b"".join(pieces[index:stop])[len(heading) :]
        edit = chance.choice([notebook.append, partial(notebook.replace, dropSecrets=True)])

        edit("note", path, "Fresh 日本\nsecond line")

        data = file.read_bytes()
        assert data.startswith(before) and data.endswith(after)
        now = data[len(before) : len(data) - len(after)]
        words = now.decode(encoding, "replace").split()
        kept = was.decode(encoding, "replace").split() if edit == notebook.append else []
        assert words == [*kept, "Fresh", "日本", "second", "line"]
        if edit == notebook.append:
            remaining = iter(now)
            assert all(byte in remaining for byte in was)


@pytest.mark.parametrize(
    ("block", "content", "gap"),
    [
        ("| a | b |\n|---|---|\n| a | 1 |", "| b | 2 |", ""),
        ("Team:\n- ann\n  - lead", "- cy", ""),
        ("- ann", "  - lead", ""),
        ("1. Stop", "2. Start", ""),
        ("| a |\n|---|\n| 1 |", "| new |\n|---|\n| 2 |", "\n"),
        ("- ann", "1. Stop", "\n"),
        ("- ann", "- - -", "\n"),
        ("- ann", "Text.", "\n"),
        ("```\n- ann\n```", "- cy", "\n"),
        ("Text.", "| b | 2 |", "\n"),
    ],
)
@pytest.mark.parametrize("rest", ["", "\n", "\n\n# Next\n"])
def test_a_row_joins_its_table_and_an_item_its_list(notebook, block, content, gap, rest):
    notebook.write("a.md", f"# T\n\n{block}{rest}")
    notebook.append("a", ["T"], content)
    assert notebook.text("a.md") == f"# T\n\n{block}\n{gap}{content}\n{rest[1:]}"
