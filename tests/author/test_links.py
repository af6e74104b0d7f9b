"""Stubs, suggestions and moves."""

import pytest

from fieldvault.author.links.stubs import MAX_STUBS
from fieldvault.author.project import templates
from fieldvault.core.errors import BadInput
from fieldvault.pipeline.parse.markdown.front_matter import read_front_matter


def test_a_link_to_nothing_makes_a_stub_that_links_back(notebook):
    assert notebook.create("p/a", "See [[p/rate_limit-plan|this]].")["createdStubs"] == [
        "p/rate_limit-plan"
    ]
    text = notebook.text("p/rate_limit-plan.md")
    fields = read_front_matter(text).fields
    assert fields.pop("description") and fields.pop("summary")
    assert fields == {
        "title": "Rate Limit Plan",
        "type": "overview",
        "status": "draft",
        "date": templates.today(),
        "lastVerified": templates.today(),
        "tags": ["stub"],
    }
    assert text.endswith("# Rate Limit Plan\n\nLinked from [[p/a]].\n")


@pytest.mark.parametrize(
    ("body", "stubs"),
    [
        ("[[log]] [[LOG#Day]] [[p/log.md]] [[Diary]] [[p/a]] [[a]] [[#Top]]", []),
        ("`[[code]]` ![[shot.png]] [[plan.pdf]] [text](gone.md)\n~~~\n[[fenced]]\n~~~", []),
        ("[[new]] [[q/new]] [[q/New]] [[./Café-2]]", ["q/new", "p/Café-2"]),
    ],
)
def test_only_a_link_that_obsidian_would_call_dead_makes_a_stub(notebook, body, stubs):
    notebook.write("p/log.md", "---\naliases: [Diary]\n---\n")
    assert notebook.create("p/a", body)["createdStubs"] == stubs


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("[[fine]] [[../../out]]", "no stub can be made"),
        ("[[fine]] [[what?]]", "no stub can be made"),
        ("[[fine]] [[not an id]]", "create that note first"),
        (" ".join(f"[[n{number}]]" for number in range(MAX_STUBS + 1)), "more than"),
    ],
    ids=["outside", "unusable", "spaces", "too many"],
)
def test_a_new_link_that_can_have_no_stub_refuses_the_write_and_leaves_nothing(
    notebook, body, cause
):
    before = notebook.tree()
    with pytest.raises(BadInput, match=cause):
        notebook.create("p/a", body)
    assert notebook.tree() == before


def test_old_dead_links_block_no_edit(notebook):
    notebook.write("a.md", "# T\n[[../../out]] [[Some Person]] [[README]] [[p/plain]]\n")
    assert notebook.append("a", ["T"], "More.")["createdStubs"] == ["p/plain"]


def test_in_an_obsidian_vault_only_the_links_that_an_edit_adds_get_stubs(notebook):
    notebook.write(".obsidian/app.json", "{}")
    notebook.write("a.md", "# T\n[[someday]]\n")
    assert notebook.append("a", ["T"], "[[now]]")["createdStubs"] == ["now"]


def test_mentions_of_unlinked_notes_are_suggested_and_never_inserted(indexed):
    for name in ("Cache", "Queue", "Rate Limit", "Cach", "Shard"):
        indexed.write(f"{name.lower()}.md", f"# {name}\n")
    indexed.write("words.md", "---\ntype: glossary\nterms: [TTL]\n---\n## TTL\n## Day\n")
    body = (
        "# Plan\n\n```\ncache é\n```\nA ttl a day: `cache`, [[queue|the cache]], a queue.\n"
        "The rate limit, the CACHE, the cache. [Shard](https://x.test/) https://x.test/shard"
    )
    assert indexed.create("plan", body, title="Plan")["suggestedLinks"] == [
        {
            "target": "cache",
            "matchedText": "Cache",
            "matchedOn": "title",
            "count": 2,
            "firstLine": 6,
        },
        {
            "target": "rate limit",
            "matchedText": "Rate Limit",
            "matchedOn": "title",
            "count": 1,
            "firstLine": 6,
        },
        {"target": "words", "matchedText": "TTL", "matchedOn": "term", "count": 1, "firstLine": 5},
    ]
    assert indexed.text("plan.md").endswith(f"\n{body}\n")


LINKS = {
    "[[p/old]]": "[[q/r/new name]]",
    "[[ OLD#Head|old ]]": "[[ new name#Head|old ]]",
    "![[old.md]]": "![[new name.md]]",
    "| [[old\\|label]] |": "| [[new name\\|label]] |",
    "[[./old]]": "[[../q/r/new name]]",
    '[old](old.md#head "old.md")': '[old](../q/r/new%20name.md#head "old.md")',
    "[old](<./old.md>)": "[old](<../q/r/new name.md>)",
    "[old](/p/old)": "[old](/q/r/new%20name)",
    "[x][ref]\n\n[ref]: old.md": "[x][ref]\n\n[ref]: ../q/r/new%20name.md",
    "[[old]]\n\n[old]: old.md": "[[new name]]\n\n[new name]: ../q/r/new%20name.md",
    **{
        same: same
        for same in [
            "[[Former]]",
            "`[[old]]` `[a](old.md)`",
            "[[older]] old",
            "[a](https://x.test/old.md)",
        ]
    },
}


def test_a_move_rewrites_each_link_in_its_own_style(notebook):
    notebook.write("p/old.md", "---\naliases: [Former]\n---\n# Head\n")
    notebook.write("p/a.md", '---\nsee: "[[old]]"\n---\n' + "\n\n".join(LINKS))
    reply = notebook.move("p/old", "q/r/new name")
    assert notebook.text("p/a.md") == '---\nsee: "[[new name]]"\n---\n' + "\n\n".join(
        LINKS.values()
    )
    assert (reply["note"]["id"], reply["updatedNotes"]) == ("q/r/new name", ["p/a"])
    assert not (notebook.notes / "p/old.md").exists()


def test_a_moved_note_still_reaches_its_images_its_neighbours_and_itself(notebook):
    notebook.write("p/img/a b.png", b"")
    notebook.write("p/next.md", "")
    notebook.write("q/next.md", "")
    notebook.write("p/old.md", "![](img/a%20b.png) [n](next.md) [[next]] [[old#Top]] [x](gone.md)")
    notebook.move("p/old", "q/new")
    assert notebook.text("q/new.md") == (
        "![](../p/img/a%20b.png) [n](../p/next.md) [[p/next]] [[new#Top]] [x](gone.md)"
    )


def test_a_move_does_not_steal_the_links_of_a_namesake(notebook):
    notebook.write("p/log.md", "")
    notebook.write("old.md", "")
    file = notebook.write("q/a.md", b"caf\xe9 [[log]] \xff [[old]]\r\n")
    notebook.move("old", "q/log")
    assert file.read_bytes() == b"caf\xe9 [[p/log]] \xff [[log]]\r\n"


def test_a_move_may_change_only_the_case_of_a_name(notebook):
    notebook.write("log.md", "")
    notebook.write("a.md", "[[log]] [l](log.md)")
    notebook.move("log", "Log")
    assert notebook.text("a.md") == "[[log]] [l](Log.md)"


@pytest.mark.parametrize(
    ("new_id", "cause"),
    [
        ("b", "already exists"),
        ("old", "already exists"),
        ("../out", "inside"),
        ("it's", "could not be rewritten"),
        ("q/new", "read-only"),
    ],
)
def test_a_refused_move_changes_nothing(notebook, new_id, cause):
    notebook.write("old.md", "Text.")
    notebook.write("a.md", "---\nsee: '[[old]]'\n---\n")
    notebook.write("b.md", "[[old]]").chmod(0o444)
    before = notebook.tree()
    with pytest.raises(BadInput, match=cause):
        notebook.move("old", new_id)
    assert notebook.tree() == before


@pytest.mark.parametrize(
    ("old", "new", "before", "after"),
    [
        ("d/t", "e/u", "!!! note\n\n    See [x](t.md).", "!!! note\n\n    See [x](../e/u.md)."),
        ("d/t", "d/u", "## A\n\t- [[t]]", "## A\n\t- [[u]]"),
        ("d/t", "d/u v", '<a href="t.md#a">x</a> [[t]]', '<a href="u%20v.md#a">x</a> [[u v]]'),
        ("d/t", "d/u", "!!! note\n\n    [x](t.md)", "!!! note\n\n    [x](u.md)"),
        ("d/t", "d/u", "## A\n\t- [[t]]\n\t\t- [[t]]", "## A\n\t- [[u]]\n\t\t- [[u]]"),
        ("d/t", "d/u", '[x]({{< relref "t.md" >}})', '[x]({{< relref "u.md" >}})'),
        ("d/t", "d/u", "[x](t/)", "[x](u/)"),
        ("d/t", "d/u", "[x](../t/)", "[x](../u/)"),
        ("d/g/index", "d/h/index", "[x](g/)", "[x](h/)"),
        ("d/g/index", "d/h", "[x](/d/g/)", "[x](/d/h/)"),
        ("d/ops___backup", "d/ops___restore", "[[ops/backup]]", "[[ops/restore]]"),
    ],
)
def test_a_move_respells_the_links_of_other_dialects(notebook, old, new, before, after):
    notebook.write(f"{old}.md", "Text.")
    notebook.write("d/a.md", before)
    notebook.move(old, new)
    assert notebook.text("d/a.md") == after


def test_a_moved_note_keeps_its_suffix(notebook):
    notebook.write("t.mdx", "Text.")
    notebook.write("a.markdown", "[x](t.mdx) [[t]]")
    assert notebook.move("t.mdx", "u")["note"]["id"] == "u.mdx"
    assert notebook.text("a.markdown") == "[x](u.mdx) [[u]]"
