import pytest

from fieldvault.core.errors import BadInput
from fieldvault.pipeline.build import build
from fieldvault.serve.snapshot.reader import Vault
from tests.support import REPOSITORY, need_model

FILES = {
    **{
        f"old/{n}/quota.md": f"---\ntitle: quota\nstatus: deprecated\n---\nquota {n}"
        for n in range(60)
    },
    "limits.md": "# Limits\n\nEach tenant has a quota, among a good many other things.",
    "fresh.md": "Rotate the certificate.",
    "aged.md": "---\nstatus: stale\n---\nRotate the certificate. Rotate it.",
    "Caching.md": "# Caching\n\nWhere answers are kept.",
    "chatty.md": "caching caching caching caching",
    "bare.md": "---\ntitle: Lighthouse\nsummary: A beacon\n---\n",
    "code.md": "Call load_user_v2 for a read-through. 数据库每天备份一次",
    "near.md": "To load a user in v2, read it through and through. Load user v2.",
    "my_app/a.md": "---\ndate: 2026-01-05\ntags: [Red]\n---\nwidget",
    "my_app/deep/b.md": "---\ndate: 2026-02-10T09:30\ntags: [blue]\n---\nwidget",
    "myXapp/c.md": "---\ndate: 2026-03-01\ntags: [red]\n---\nwidget",
    "my_app2/d.md": "widget",
}


@pytest.fixture(scope="module")
def notes(folder_of):
    return folder_of(FILES).build()


def ids(reply):
    return [item.get("id") or item["noteId"] for item in reply["results"]]


@pytest.mark.parametrize("tool", ["search", "semantic_search", "search_chunks"])
def test_sixty_deprecated_notes_do_not_crowd_out_a_current_one(notes, tool):
    search = getattr(notes, tool)
    assert ids(search(query="quota", limit=5)) == ["limits"]
    assert len(ids(search(query="quota", limit=5, includeDeprecated=True))) == 5


def test_a_stale_note_is_weighed_down_before_the_cut(notes):
    unweighed = notes.search(query="rotate", staleWeight=1)["results"]
    assert [item["id"] for item in unweighed] == ["aged", "fresh"]
    assert ids(notes.search(query="rotate", limit=1)) == ["fresh"]
    aged = notes.search(query="rotate")["results"][1]
    assert aged["relevance"] == pytest.approx(0.7 * unweighed[0]["relevance"], abs=1e-4)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("caching", "Caching"),
        ("lighthouse", "bare"),
        ("beacon", "bare"),
        ("tenants", "limits"),
        ("tena", "limits"),
        ("load_user_v2", "code"),
        ("read-through", "code"),
        ("数据库备份", "code"),
        ("what is the quota of a tenant?", "limits"),
    ],
)
def test_the_note_that_was_meant_comes_first(notes, query, first):
    assert ids(notes.search(query=query))[0] == first


@pytest.mark.parametrize("query", ["", "  ", "zzzzqqqq", '"(*'])
def test_no_hits_is_an_empty_envelope(notes, query):
    assert notes.search(query=query) == {"results": [], "truncated": False}


def test_a_word_that_most_notes_hold_still_scores(notes):
    reply = notes.search(query="quota tenant", includeDeprecated=True)
    assert ids(reply)[0] == "limits"
    assert reply["results"][-1]["relevance"] > 0


def test_a_typo_gets_a_suggestion(notes):
    assert "widget" in notes.search(query="wigdet")["notice"]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"folder": "my_app"}, "ab"),
        ({"folder": "my_app/deep/"}, "b"),
        ({"folder": "my_app/a"}, "a"),
        ({"folder": "MY_APP"}, ""),
        ({"folder": "my%"}, ""),
        ({"tag": "red"}, "c"),
        ({"tag": ["Red", "blue"]}, "ab"),
        ({"after": "2026-02-10"}, "bc"),
        ({"before": "2026-02-10"}, "ab"),
        ({"after": "2026-2", "before": "2026-02"}, "b"),
        ({"folder": "my_app", "after": "2026-01-06"}, "b"),
    ],
)
def test_filters_are_exact(notes, filters, expected):
    found = ids(notes.semantic_search(query="widget", **filters))
    assert "".join(sorted(note_id[-1] for note_id in found)) == expected


@pytest.mark.parametrize("written", ["yesterday", "2026-02-30", "01/02/2026"])
def test_a_filter_that_is_no_date_is_refused(notes, written):
    with pytest.raises(BadInput, match="`after` must be a date"):
        notes.semantic_search(query="widget", after=written)


def test_without_vectors_keywords_answer_and_the_reply_says_so(notes):
    reply = notes.search_chunks(query="tenant", limit=600)
    assert reply["mode"] == "keyword"
    assert "keywords" in reply["notice"]
    assert [(chunk["headingPath"], chunk["chunkIdx"]) for chunk in reply["results"]] == [
        (["Limits"], 0)
    ]


def test_with_vectors_a_question_finds_a_note_that_shares_no_word_with_it(folder_of):
    notes = folder_of(REPOSITORY / "examples" / "project")
    settings = notes.settings.overriding({"embedding.enabled": True})
    need_model(settings)
    build(settings)
    notes.vault = Vault(settings)
    question = "customer billed double"
    assert ids(notes.search(query=question)) == []

    reply = notes.semantic_search(query=question, limit=600)
    assert "notice" not in reply
    assert reply["results"][0]["id"] == "gotchas/payments"
    assert len(set(ids(reply))) == 11
    scores = [item["similarity"] for item in reply["results"]]
    assert scores == sorted(scores, reverse=True)

    context = notes.search_chunks_with_context(query=question, limit=1)
    assert context["chunks"][0]["headingPath"][0] == "Payment traps"
    assert "adrs/003-outbox" in [item["id"] for item in context["neighbors"]]


def test_the_middle_of_a_word_matches_below_any_whole_word(notes):
    assert ids(notes.search(query="ighthous")) == ["bare"]
    assert ids(notes.search(query="uota")) == ["limits"]
    inside = notes.search(query="chin")["results"]
    assert [(hit["id"], hit["relevance"] < 1) for hit in inside] == [
        ("Caching", True),
        ("chatty", True),
    ]
