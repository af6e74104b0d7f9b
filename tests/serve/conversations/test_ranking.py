"""Each signal of the ranking, alone."""

from datetime import date, datetime

import pytest

from fieldvault.schemas.tools.find import FIND
from fieldvault.serve.conversations import ranking, words
from fieldvault.serve.search.periods import mention_in
from fieldvault.serve.tools.toolsets import call

SMALL_TALK = [f"Remark number {number} on the weather" for number in range(6)]


def test_a_turn_is_ranked_with_its_neighbours(talks):
    talks.add("near", *SMALL_TALK, "Which port does it take?", "Grafana listens on 3000.")
    talks.add("apart", "Which port is free?", *SMALL_TALK, "Grafana looks nice.", day="2025-06-01")
    talks.index()
    assert talks.found("grafana port")[0] == "near"


def test_evidence_adds_up_but_length_does_not(talks):
    talks.add(
        "about", "Tune kafka", *SMALL_TALK, "Lag grows", *SMALL_TALK, "Kafka again", "The lag fell"
    )
    talks.add(
        "passing", "Also kafka", "Some lag", *SMALL_TALK, *SMALL_TALK, "a", "b", day="2025-05-01"
    )
    talks.add("long", "Try kafka", "No lag", *SMALL_TALK * 40, "kafka, lastly", day="2025-06-01")
    talks.index()
    assert talks.found("lag kafka")[:3] == ["about", "passing", "long"]


def test_the_date_in_a_question_chooses_among_equals(talks):
    for name, day in (("march", "2025-03-04"), ("july", "2025-07-19"), ("old", "2024-07-02")):
        talks.add(name, f"We upgraded postgres, take {len(name)}", day=day)
    talks.index()
    for when, name in (("in March", "march"), ("in July 2024", "old"), ("on 17 July", "july")):
        assert talks.found(f"how did we upgrade postgres {when}?")[0] == name
    assert talks.found("what happened on 4 March 2025")[0] == "march"
    assert talks.found("postgres", after="2025-07") == ["july"]


@pytest.mark.parametrize(
    ("question", "first", "last"),
    [
        ("on 7 May, 2023?", "2023-05-07", "2023-05-07"),
        ("May 7th 2023", "2023-05-07", "2023-05-07"),
        ("on 21 Sept", "2024-09-21", "2024-09-21"),
        ("logs of 2023-02", "2023-02-01", "2023-02-28"),
        ("the last week of February 2024", "2024-02-22", "2024-02-29"),
        ("in May", "2024-05-01", "2024-05-31"),
        ("winter of 2024", "2023-12-01", "2024-02-29"),
        ("during 2022", "2022-01-01", "2022-12-31"),
        ("yesterday", "2025-01-07", "2025-01-07"),
        ("last week", "2024-12-30", "2025-01-05"),
        ("last month", "2024-12-01", "2024-12-31"),
        ("last Wednesday", "2025-01-01", "2025-01-01"),
        ("three days ago", "2025-01-05", "2025-01-05"),
    ],
)
def test_dates_as_people_name_them(question, first, last):
    ((start, end),) = mention_in(question, range(2024, 2025), date(2025, 1, 8)).spans
    assert [str(datetime.fromtimestamp(at).date()) for at in (start, end - 1)] == [first, last]


@pytest.mark.parametrize(
    "question",
    ["may I march on", "rsa 2048", "CVE-2021-41773", "31 February", "2023-13-01", "in 1900"],
)
def test_what_is_no_date(question):
    assert mention_in(question, range(2024, 2025), date(2025, 1, 8)) is None


def test_a_question_finds_an_irregular_past_tense(talks):
    talks.add("a", "I bought a keyboard")
    talks.index()
    assert talks.found("what did I buy?") == ["a"]


def test_one_conversation_does_not_fill_the_page_and_all_its_hits_can_be_reached(talks, workspace):
    talks.add("long", *(f"Redis eviction, part {number}" for number in range(30)))
    for name in "abcd":
        talks.add(name, f"We spoke of redis eviction, and then of {name * 3}")
    talks.index()
    assert sorted(talks.found("eviction in redis", limit=5)) == [*"abcd", "long"]
    hits, cursor = [], None
    while cursor or not hits:
        page = call(FIND, workspace.vault, {"query": "eviction", "cursor": cursor})
        hits, cursor = hits + page["results"], page["next_cursor"]
    assert len({hit["reference"] for hit in hits}) == len(hits) == 34
    assert [hit["score"] for hit in hits] == sorted((hit["score"] for hit in hits), reverse=True)


@pytest.mark.parametrize("question", ["why is the shop slow after a deploy?", "shop slow deploy"])
def test_conversations_do_not_bury_a_note_that_gives_the_same_answer(talks, workspace, question):
    answer = "After a deploy the shop is slow, since its cache is cold."
    workspace.write("cache.md", f"# Cache\n\n{answer}\n")
    for number in range(8):
        workspace.write(
            f"{number}.md", f"# Other {number}\n\nThe garden wants water in week {number}.\n"
        )
        said = [
            (f"Why is the shop slow after a deploy? ({n})", f"{answer} ({number}, {n})")
            for n in range(25)
        ]
        talks.add(f"talk-{number}", *(text for pair in said for text in pair))
    workspace.build()
    talks.index()
    assert talks.found(question)[0] == "cache"


def test_an_errors_text_finds_the_run_and_what_came_next(talks):
    error = "ModuleNotFoundError: No module named 'yaml'"
    failed = ("python app.py", f"Traceback (most recent call last):\n{error}", 1)
    talks.add("a", "Start it", "Hm. I will run the app.", failed, ("pip install pyyaml", "ok", 0))
    talks.add("b", "Which module is named yaml, and is it no good?", day="2025-06-01")
    file = talks.folder / "a.jsonl"
    talks.index()
    hit = talks.find(error)[0]
    assert error in hit["snippet"]
    assert (
        hit.items()
        >= {
            "kind": "conversation",
            "path": str(file),
            "line": 3,
            "command": "python app.py",
            "purpose": "I will run the app.",
            "cwd": "/home/me/shop",
            "exit_status": 1,
            "runner": "claude-code",
            "next_command": "pip install pyyaml",
        }.items()
    )
    assert hit["date"].startswith("2025-03-04")


def test_runs_are_filtered_by_their_circumstances_and_the_one_that_worked_comes_first(talks):
    talks.add(
        "a", "Ship the site", ("rsync -a site/ wbe:", "", 255), ("rsync -a site/ web:", "", 0)
    )
    talks.add("b", ("rsync -a photos/ nas:", "", 0), cwd="/home/me/photos", day="2025-01-01")
    talks.index()

    def snippets(query, **filters):
        return [hit["snippet"] for hit in talks.find(query, **filters)]

    assert snippets("rsync site")[0] == "rsync -a site/ web:"
    assert snippets("rsync", outcome="failure") == ["rsync -a site/ wbe:"]
    assert snippets("rsync", cwd="/home/me/photos") == ["rsync -a photos/ nas:"]
    assert snippets("ship", runner="user") == []
    assert snippets("", runner="assistant") == [
        "rsync -a site/ web:",
        "rsync -a site/ wbe:",
        "rsync -a photos/ nas:",
    ]


def test_common_words_lose_no_match_when_their_rows_are_too_many_to_read(talks, monkeypatch):
    for number in range(12):
        talks.add(
            f"t{number}",
            f"docker item{number}",
            *SMALL_TALK[:3],
            f"volume {number}x",
            day=f"2025-02-{number + 1:02}",
        )
    talks.add("both", "The volume belongs to docker", day="2024-01-01")
    talks.index()
    monkeypatch.setattr(words, "MOST_ROWS", 5)
    monkeypatch.setattr(ranking, "_AT_ONCE", 3)
    assert talks.found("docker volume")[0] == "both"
    assert talks.found("docker", limit=100)[0] == "t11"
    assert len(set(talks.found("docker", limit=100))) == 13


def test_a_typo_is_put_right_from_conversations_alone(talks, workspace):
    talks.add("a", "Install gobuster first")
    talks.index()
    page = call(FIND, workspace.vault, {"query": "gobustr"})
    assert (page["unmatched_terms"], page["did_you_mean"]) == (["gobustr"], "gobuster")
