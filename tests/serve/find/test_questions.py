"""A question in the asker's own words, and the answer that shows."""

import json

import pytest

from fieldvault.core.errors import BadInput
from fieldvault.core.text import fold_text
from fieldvault.serve.search.evaluate.recall import evaluate_recall, read_recall
from fieldvault.serve.search.sentences import sentences
from tests.serve.find.library import column

FILLER = " ".join(f"Step {n} of the checklist went by without any surprise." for n in range(12))
NOTES = {
    "shell.md": """\
---
date: 2025-04-30
tags: [lab/net, docker]
---
# Odds and ends

```console
$ du -sh /srv
$ lsof -i :5432
$ id
$ ping -c 1 10.0.0.1
$ ping -c 1 10.0.0.2
$ ping -c 1 gateway.example.org
$ cat /etc/shadow
$ cat /etc/fstab
$ rsync
$ rsync -a --delete photos/ nas:photos
```
""",
    "outage.md": f"""\
---
host: db1
cve: CVE-2021-41773
owners: [Ann, "[[Bob]]"]
site:
  rack: r7
tags: [lab]
---
# Outage

{FILLER}

![graph](https://example.org/graph.png)

The **replica** fell behind during the night. It had run out of inodes.

As to the rest:

```console
$ ./check
SeImpersonatePrivilege ProxyJump Get-ADGroupMember
```

{FILLER}
""",
    "said.md": "# Said\n\nThe walrus cache is slow to warm.\n",
    "pasted.md": "# Pasted\n\n```console\n$ ./probe\nthe cache walrus is slow\n```\n",
    "words.md": "# Words\n\nОтчёт. Straße. Hasło. ﬁrewall. ｎｇｉｎｘ. Мой. काम.\n",
    "web.md": "# Web\n\nUse gobuster dir.\n",
}


@pytest.fixture(scope="module")
def library(new_library):
    return new_library(False).add(NOTES).add_history({1_700_000_000: "ping -c 1 10.9.9.9"})


def snippets(library, query, **arguments):
    return column(library.find(query, **arguments), "snippet")


@pytest.mark.parametrize(
    ("question", "command"),
    [
        ("total size of a folder", "du -sh /srv"),
        ("read the password hashes", "cat /etc/shadow"),
        ("sync files with rsync", "rsync -a --delete photos/ nas:photos"),
    ],
)
def test_the_catalogues_words_find_a_command_that_has_no_purpose(library, question, command):
    assert snippets(library, question)[0] == command


def test_one_hit_stands_for_commands_that_differ_in_an_address_or_a_file(library):
    assert len(snippets(library, "ping", tool="ping")) == 1
    assert len(snippets(library, "cat", tool="cat")) == 2
    assert snippets(library, "ping 10.0.0.2")[0] == "ping -c 1 10.0.0.2"


def test_a_snippet_is_the_nearest_sentences_as_clean_text(library):
    hit = library.find("why did the replica fall behind")["results"][0]
    assert "The replica fell behind during the night. It had run out of inodes." in hit["snippet"]
    assert len(hit["snippet"]) <= 600
    assert not any(mark in hit["snippet"] for mark in ("```", "![", "**", "ProxyJump"))
    assert "replica" in NOTES["outage.md"].split("\n")[hit["line"] - 1]


def test_the_authors_words_come_before_pasted_output(library):
    assert column(library.find("slow walrus", kinds=["passage"]), "path") == [
        "said.md",
        "pasted.md",
    ]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("impersonate", "SeImpersonatePrivilege"),
        ("proxy jump", "ProxyJump"),
        ("group member", "Get-ADGroupMember"),
        ("отчет", "Отчёт"),
        ("strasse", "Straße"),
        ("Straße", "Straße"),
        ("haslo", "Hasło"),
        ("firewall", "ﬁrewall"),
        ("nginx", "ｎｇｉｎｘ"),
        ("काम", "काम"),
        ("CVE-2021-41773", "cve: CVE-2021-41773"),
    ],
)
def test_a_word_is_found_however_it_is_written(library, query, found):
    page = library.find(query, kinds=["passage"])
    assert found in page["results"][0]["snippet"]
    assert page["unmatched_terms"] == []


@pytest.mark.parametrize("query", ["мои", "कम"])
def test_marks_that_tell_words_apart_are_kept(library, query):
    assert snippets(library, query) == []


def test_composed_and_decomposed_text_fold_alike():
    assert fold_text("мои\u0306 cafe\u0301") == fold_text("мой café") == "мой cafe"


def test_a_typo_is_offered_a_word_and_not_a_stem(library):
    assert library.find("gobustr dir")["did_you_mean"] == "gobuster dir"


def test_an_unknown_word_and_a_poor_match_are_said(library):
    page = library.find("which zeppelin won the night regatta")
    assert page["weak"] and "Nothing is a good match" in page["notice"]
    assert "No note has `zeppelin` or `won` or `regatta`." in page["notice"]
    assert library.find("replica inodes", mode="keyword")["notice"] is None


def test_hits_carry_their_date(library):
    assert column(library.find("lsof"), "date") == ["2025-04-30"]
    assert column(library.find("ping", kinds=["history"]), "date") == ["2023-11-14T22:13:20+00:00"]
    assert column(library.find("inodes"), "date") == [None]


@pytest.mark.parametrize(
    ("filters", "paths"),
    [
        ({"tags": ["lab"]}, {"shell.md", "outage.md"}),
        ({"tags": ["lab/net"]}, {"shell.md"}),
        ({"tags": ["la"]}, set()),
        ({"after": "2025-04", "before": "2025-04"}, {"shell.md"}),
        ({"tool": "LSOF"}, {"shell.md"}),
        ({"tool": "sof"}, set()),
        ({"where": ["host=db1"]}, {"outage.md"}),
        ({"where": ["Owners = bob", "site.rack=r7"]}, {"outage.md"}),
        ({"where": ["host=db1", "rack=r7"]}, set()),
        ({"where": ["host=db"]}, set()),
    ],
)
def test_filters(library, filters, paths):
    assert set(column(library.find("lsof replica walrus", **filters), "path")) == paths


def test_a_filter_says_what_it_left_out(library):
    page = library.find("lsof", after="2025")
    assert page["undated"] == 5 and "left out 5 undated notes" in page["notice"]
    assert library.find("lsof", after="2025", tags=["lab"])["undated"] == 1
    assert "try `docker`" in library.find("lsof", tags=["dokcer"])["notice"]
    with pytest.raises(BadInput, match="host=db1"):
        library.find("lsof", where=["host"])


@pytest.mark.parametrize("query", ["port", None])
@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({"tags": ["lab"], "cwd": "/srv"}, "No hit can be filtered by `tags` together with `cwd`."),
        ({"kinds": ["passage"], "tool": "lsof"}, "No passage hit can be filtered by `tool`."),
        ({"kinds": ["conversation"]}, "Nothing of the kind conversation is indexed."),
        ({"after": "2025-05", "before": "2025-04"}, "`after` is later than `before`."),
        ({"folder": "/home/me/notes"}, "No note is in that folder."),
    ],
)
def test_filters_that_nothing_can_pass_say_why(library, query, filters, cause):
    page = library.find(query, **filters)
    assert not page["results"] and cause in page["notice"]


def test_a_word_that_the_filters_left_out_is_not_said_to_be_in_no_note(library):
    notice = library.find("inodes", kinds=["history"])["notice"]
    assert "Nothing that passes the filters has `inodes`." in notice


def test_a_long_fence_leaves_no_backtick_in_a_passage():
    passage = sentences(b"Before.\n````markdown\nInside.\n````\nAfter.")
    assert [sentence.text for sentence in passage] == ["Before.", "Inside.", "After."]


def test_recall_is_scored_by_what_shows(library, tmp_path):
    asked = [
        {"q": "total size of a folder", "want": r"DU -sh\b"},
        {"q": "slow walrus", "kind": "passage", "path": "pasted.md", "want": "walrus"},
        {"q": "replica", "kind": "passage", "path": "outage.md", "want": "ProxyJump"},
    ]
    file = tmp_path / "questions.jsonl"
    file.write_text("\n".join(map(json.dumps, asked)), encoding="utf-16", newline="\r\n")
    assert evaluate_recall(library.vault, read_recall(file), ["keyword"])["keyword"] == {
        "command": {"top": {"1": 1, "3": 1, "10": 1}, "questions": 1, "missed": []},
        "passage": {"top": {"1": 0, "3": 0.5, "10": 0.5}, "questions": 2, "missed": ["replica"]},
    }


def test_eval_takes_recall_questions_and_names_a_bad_line(workspace):
    workspace.write("a.md", "```\n$ du -sh /srv\n```\n")
    workspace.build()
    file = workspace.folder / "questions.jsonl"
    file.write_text('{"q": "folder size", "want": "du"}\n')
    row = workspace.run("eval", file).stdout.splitlines()[1]
    assert row.split() == ["keyword", "command", "1.00", "1.00", "1.00", "1"]
    file.write_text('\n{"q": "x", "want": "("}\n')
    assert "line 2" in workspace.run("eval", file, status=1).stderr
