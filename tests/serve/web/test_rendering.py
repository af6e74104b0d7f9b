import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldvault.serve.notes.note import find_note
from fieldvault.serve.web.code import MAX_COLOURED_NOTE_CHARS
from fieldvault.serve.web.links import Links
from fieldvault.serve.web.markdown import MAX_RENDERED_BYTES, render, text_in
from fieldvault.serve.web.reading import note_page
from tests.serve.web.site import fill


def elements(nodes):
    for node in nodes:
        if not isinstance(node, str):
            yield node
            yield from elements(node[2:])


def attribute(nodes, name):
    return [node[1][name] for node in elements(nodes) if name in node[1]]


@pytest.fixture
def shown(workspace):
    def show(content, **given):
        fill(workspace, {"note.md": content, "other.md": "# Other\n"})
        return note_page(workspace.vault, {"note": "note", **given})["body"]

    return show


COMMANDS = (
    "# Sheet\n\n```console\n┌──(kali㉿kali)-[~]\n└─$ nmap -sV 192.0.2.1\n22/tcp open\n```\n\n"
    "> ```\n> PS C:\\> whoami /all\n> ```\n\nme@host:~$ sudo -l\nnot allowed\n\n"
    "| Command | Purpose |\n|---|---|\n| `git log --oneline` | List the commits |\n"
)


@pytest.mark.parametrize(
    "saved",
    [
        COMMANDS.encode(),
        COMMANDS.replace("\n", "\r\n").encode("utf-8-sig"),
        COMMANDS.encode("utf-16"),
    ],
    ids=["clean", "crlf", "utf-16"],
)
def test_every_command_has_its_button_wherever_it_stands(shown, saved):
    body = shown(saved)
    copied = ["nmap -sV 192.0.2.1", "whoami /all", "sudo -l", "git log --oneline"]
    assert attribute(body, "data-copy") == copied
    prompts = [node[2] for node in elements(body) if node[1].get("class") == "prompt"]
    assert prompts == ["└─$ ", "PS C:\\> "]
    assert [n[1]["data-line"] for n in elements(body) if n[1].get("class") == "command"] == [5, 10]


def test_what_is_copied_cannot_steer_a_terminal(shown):
    [copied] = attribute(shown("```\n$ echo \x1b]0;title\x07 \u202e\n```\n"), "data-copy")
    assert copied.startswith("echo ") and copied.isprintable()


def test_a_secret_stays_masked(shown):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    body = json.dumps(shown(f"```\n$ export GITHUB_TOKEN={token}\n```\n"))
    assert "GITHUB_TOKEN" in body and token[4:] not in body


def test_flavoured_markdown_keeps_its_structure(shown):
    body = shown(
        "- [x] ~~done~~[^1]\n\n> [!tip] Try\n> https://example.com/a_b.\n\n"
        "|n|\n|-:|\n|[[other\\|label]]|\n\n## A\n\n## A\n\n[^1]: why\n"
    )
    assert {"input", "del", "th", "sup"} <= {node[0] for node in elements(body)}
    assert attribute(body, "href") == ["#footnote-1", "https://example.com/a_b", "/note/other"]
    assert attribute(body, "data-anchor") == ["a", "a-1", "footnote-1"]
    assert attribute(body, "data-kind") == ["tip"]


def test_matches_are_marked_in_any_form_and_after_any_character(shown):
    body = shown("🙂 She *copies* the copy.\n", q="copy")
    assert [node[2] for node in elements(body) if node[0] == "mark"] == ["copies", "copy"]


@pytest.fixture
def rendered(workspace):
    fill(workspace, {"note.md": "text"})
    snapshot = workspace.vault.snapshot()
    links = Links(snapshot, find_note(snapshot, "note"))
    return lambda text: render(text.encode(), 0, links).nodes


def test_colouring_is_bounded_and_loses_no_text(rendered):
    block = "print('x')\n" * 500
    blocks = rendered(f"```python\n{block}```\n\n" * 30)
    coloured = [node for node in blocks if "t-string" in attribute([node], "class")]
    assert len(coloured) == MAX_COLOURED_NOTE_CHARS // len(block)
    assert text_in(blocks) == block * 30


def test_a_huge_or_deeply_nested_note_keeps_its_text(rendered):
    huge = "*output*\n" * (MAX_RENDERED_BYTES // 8)
    assert text_in(rendered(huge)) == huge
    assert "core" in json.dumps(rendered("> " * 5000 + "core"))


PIECES = [
    *("[[", "]]", "![[", "[", "](", ")", "|", "\\", "#", "*", "~~", "`", "```", "> ", "- ", "[x] "),
    *(
        "[^a]",
        ": ",
        "|-|",
        "<b>",
        "<",
        ">",
        "\n",
        "\n\n",
        "    ",
        "é",
        "note",
        "javascript:",
        "[!a]",
    ),
]
TAGS = {
    *("blockquote", "div", "h2", "h3", "h4", "h5", "h6", "hr", "li", "ol", "p", "pre", "ul"),
    *("a", "button", "code", "del", "em", "input", "span", "strong", "sup"),
    *("table", "tbody", "td", "th", "thead", "tr"),
}


def test_any_markdown_renders_to_harmless_nodes(rendered):
    @settings(derandomize=True, deadline=None, max_examples=500, database=None)
    @given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
    def check(text):
        nodes = rendered(text)
        assert {node[0] for node in elements(nodes)} <= TAGS
        for href in attribute(nodes, "href"):
            assert href.startswith(("/note/", "#", "mailto:"))

    check()
