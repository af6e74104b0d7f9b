import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fieldvault.serve.web.lines import MAX_MATCHED_LINES, compared
from fieldvault.serve.web.nodes import text_in
from fieldvault.serve.web.reading import note_page
from fieldvault.serve.web.render.code import MAX_COLOURED_NOTE_CHARS, Painter
from fieldvault.serve.web.render.links import Links
from fieldvault.serve.web.render.markdown import render
from fieldvault.serve.web.render.notes import MAX_EMBEDS, MAX_RENDERED_BYTES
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
    assert attribute(body, "href") == [
        *("#footnote-1", "https://example.com/a_b", "/note/other", "#footnote-1-origin")
    ]
    assert attribute(body, "data-anchor") == ["footnote-1-origin", "a", "a-1", "footnote-1"]
    assert attribute(body, "data-kind") == ["tip"]


def test_matches_are_marked_in_any_form_and_after_any_character(shown):
    body = shown("🙂 She *copies* the copy.\n", q="copy")
    assert [node[2] for node in elements(body) if node[0] == "mark"] == ["copies", "copy"]


def rendered(text):
    return render(text.encode(), Links(), Painter()).nodes


def having(nodes, name):
    """Return the text of each element with that tag or class."""
    named = (node for node in elements(nodes) if name in (node[0], node[1].get("class")))
    return [text_in([node]).strip() for node in named]


@pytest.mark.parametrize(
    ("text", "kind", "title"),
    [
        ('!!! warning "Careful"\n    Hot **stove**.\n\nAfter.', "warning", "Careful"),
        ("??? tip\n\n    Hot **stove**.\n\nAfter.", "tip", "Tip"),
        ('=== "Linux"\n\n    Hot **stove**.\n\nAfter.', "tab", "Linux"),
        (":::danger[Mind]\nHot **stove**.\n:::\n\nAfter.", "danger", "Mind"),
        ('{% hint style="info" %}\nHot **stove**.\n{% endhint %}\nAfter.', "info", "Info"),
        ("```ad-note\nHot **stove**.\n```\nAfter.", "note", "Note"),
        (
            '<Tabs>\n  <TabItem label="npm">\n    Hot **stove**.\n  </TabItem>\n</Tabs>\n\nAfter.',
            "tabitem",
            "npm",
        ),
    ],
)
def test_a_container_of_another_site_holds_its_content_and_no_more(text, kind, title):
    nodes = rendered(text)
    [box] = [node for node in elements(nodes) if node[1].get("data-kind") == kind]
    assert [text_in([part]) for part in box[2:]] == [title, "Hot stove."]
    assert text_in(nodes) == f"{title}Hot stove.After."


def test_code_that_commonmark_does_not_see_has_its_commands(shown):
    body = shown("{{< highlight bash >}}\n$ uname -a\n{{< /highlight >}}\n\n<pre>$ id -u</pre>\n")
    assert attribute(body, "data-copy") == ["uname -a", "id -u"]
    assert having(body, "command") == ["$ uname -a", "$ id -u"]


def test_html_for_layout_is_shown_and_any_other_is_text():
    nodes = rendered(
        "<details><summary>More</summary>\n\nPress <kbd>q</kbd>, in a <p> tag.\n\n</details>\n\n"
        '<div onclick="x()">one</div>\n\n<a href="javascript:x()">two</a> <!-- three -->'
    )
    assert having(nodes, "details") == ["More\nPress q, in a <p> tag."]
    assert having(nodes, "kbd") == ["q"]
    assert text_in(nodes).endswith(
        'x()">one</div>\n<a href="javascript:x()">two</a> <!-- three -->'
    )


@pytest.mark.parametrize(
    "pasted",
    [
        "echo $HOME/$USER and root:$6$salt$hash:1:",
        "if a==b or c==d, then YQ== and Yg==",
        "for %%a in (x)\ndo echo %%a",
        "match ^[a-z]+ and stop it with ^C",
        "$\\frac{1}{$ and $\\def\\a{\\a\\a}\\a$",
    ],
)
def test_what_only_looks_like_markup_stays_as_it_was_typed(pasted):
    [paragraph] = rendered(pasted)
    assert [*elements(paragraph[2:])] == [] and text_in([paragraph]) == pasted


def test_a_formula_carries_no_link_and_no_style():
    nodes = rendered(r"$\href{javascript:x}{a} \style{color:red}{b} \text{<i>}$")
    assert having(nodes, "math") == ["ab<i>"]
    assert attribute(nodes, "href") == attribute(nodes, "style") == []


def test_properties_that_the_header_shows_are_not_repeated(shown):
    body = shown("title:: Kiln\nhost:: db1\n\nText.\n\nowner:: ana\n")
    assert having(body, "p") == ["Text.", "owner:: ana"]


def test_a_block_is_embedded_by_itself(shown):
    body = shown("![[#^b]]\n\n![[#^t]]\n\n- a\n- b ^b\n\nAbove.\n\n|n|\n|-|\n|1|\n\n^t\n")
    assert having(body, "embed") == ["noteb", "noten1"]
    assert attribute(body, "data-anchor") == ["^b", "^t"]


def test_embeds_end_however_they_repeat(shown):
    body = shown("![[note]] ![[#A]]\n\n## A\n\n" + "![[#A]] ![[other]] " * 300)
    assert 0 < len(having(body, "embed")) <= MAX_EMBEDS
    assert having(body, "unembedded")[0] == "note"


def test_a_comparison_can_be_applied_and_marks_the_words():
    @settings(derandomize=True, deadline=None, database=None)
    @given(*[st.lists(st.sampled_from(["a", "b c", "b d", ""]), min_size=1, max_size=30)] * 2)
    def check(old, new):
        rows = compared("\n".join(old) + "\n", "\n".join(new) + "\n")["rows"]
        for was, now, text in rows:
            assert not was or old[was - 1] == text_in(text)
            assert not now or new[now - 1] == text_in(text)
        removed = {was for was, now, _ in rows if not now}
        result = [line for number, line in enumerate(old, 1) if number not in removed]
        for _, now, text in (row for row in rows if row[1] and not row[0]):
            result.insert(now - 1, text_in(text))
        assert result == new

    check()
    rows = compared("keep it for a day\n", "keep it for a week\n")["rows"]
    assert [having(text, "mark") for *_, text in rows] == [["day"], ["week"]]


def test_a_change_too_large_to_match_is_shown_as_a_replacement():
    count = MAX_MATCHED_LINES + 1
    found = compared("top\n" + "a\nsame\n" * count + "x\n", "top\n" + "b\nsame\n" * count + "y\n")
    assert found["added"] == found["removed"] == 2 * count + 1
    assert len(found["rows"]) + found["omitted"] == 4 * count + 3


def test_colouring_is_bounded_and_loses_no_text():
    block = "print('x')\n" * 500
    blocks = rendered(f"```python\n{block}```\n\n" * 30)
    coloured = [node for node in blocks if "t-string" in attribute([node], "class")]
    assert len(coloured) == MAX_COLOURED_NOTE_CHARS // len(block)
    assert text_in(blocks) == block * 30


def test_a_huge_or_deeply_nested_note_keeps_its_text(shown):
    huge = "*output*\n" * (MAX_RENDERED_BYTES // 8)
    assert text_in(shown(huge)) == huge
    for opening in ("> ", "<b>", ":::note\n", "> <div>\n>\n"):
        assert "core" in json.dumps(rendered(opening * 5000 + "core" + "</b>\n:::" * 5000))


PIECES = [
    *("[[", "]]", "![[", "[", "](", ")", "|", "\\", "#", "*", "~~", "`", "```", "> ", "- ", "[x] "),
    *("[^a]", ": ", "|-|", "<b>", "</b>", "<", ">", "\n", "\n\n", "    ", "é", "note", "[!a]"),
    *("javascript:", "==", "%%", "**", "設", "$", " ^a", "\n!!! a\n", "\n:::a\n", "\n:::\n"),
    *("\n<pre>", "</pre>", "\n<div>\n", "\n</div>\n", "\n|a|\n|-|\n"),
]
TAGS = {
    *("blockquote", "div", "h2", "h3", "h4", "h5", "h6", "hr", "li", "ol", "p", "pre", "ul"),
    *("a", "button", "code", "del", "em", "input", "span", "strong", "sup", "details", "summary"),
    *("table", "tbody", "td", "th", "thead", "tr"),
}


def test_any_markdown_renders_to_harmless_nodes():
    @settings(derandomize=True, deadline=None, max_examples=500, database=None)
    @given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
    def check(text):
        nodes = rendered(text)
        assert {node[0] for node in elements(nodes) if node[0][0] != "m"} <= TAGS  # or MathML
        for href in attribute(nodes, "href"):
            assert href.startswith(("#", "mailto:"))

    check()
