import os

import pytest

from fieldvault.core.errors import BadInput

FILES = {
    "hub.md": "# Hub\n\n[[both]] [[once]] [[once]] [[twice]] [[gone]] [[hub]] `[[far]]`"
    "\n\n## More\n\n[[twice]]",
    "both.md": "Back to [[hub]], on to [[far]].",
    "once.md": "---\nstatus: deprecated\n---\n",
    "twice.md": "# Twice\n\n## First\n\nOpening.\n\n### Deep\n\nText.",
    "fan.md": "[[hub]] [[unreached]]",
    "far.md": "Two links away.",
    "unreached.md": "Behind the fourth neighbour.",
}


@pytest.fixture(scope="module")
def notes(folder_of):
    notes = folder_of(FILES).build()
    os.utime(notes.root / "fan.md", (0, 0))
    return notes


def test_neighbours_go_by_direction_then_weight_then_age(notes):
    around = notes.read_with_context(id="hub")["neighbors"]
    keys = ("id", "relation", "forwardWeight", "backlinkWeight", "totalWeight", "status")
    assert [tuple(item[key] for key in keys) for item in around] == [
        ("both", "bidirectional", 1, 1, 2, "current"),
        ("twice", "forward", 2, 0, 2, "current"),
        ("once", "forward", 1, 0, 1, "deprecated"),
        ("fan", "backlink", 0, 1, 1, "current"),
    ]
    assert around[1]["snippet"] == {"heading": "Twice > First", "text": "Opening."}
    assert around[2]["snippet"] is None


def test_a_second_hop_starts_from_the_best_three(notes):
    around = notes.read_with_context(id="hub", depth=2)["neighbors"]
    assert [(item["id"], item["distance"]) for item in around[3:]] == [("fan", 1), ("far", 2)]


def test_the_tour_is_pagerank_without_deprecated_notes(folder_of):
    notes = folder_of(
        {
            "p/overview.md": "[[b]] [[b]] [[overview]] [[dead]]",
            "q/b.md": "---\nstatus: stale\n---\n[[overview]]",
            "dead.md": "---\nstatus: deprecated\n---\n[[b]]",
        }
    ).build()
    # Two notes in a ring, with teleport weights of 3 and 1: r = 0.85 (1 - r) + 0.15 * 0.75.
    rank = (0.85 + 0.15 * 0.75) / 1.85
    expected = {"p/overview": 0.7 * rank + 0.15, "q/b": 0.7 * (0.7 * (1 - rank) + 0.15)}
    scores = {item["id"]: item["pageRank"] for item in notes.tour()["results"]}
    assert scores == pytest.approx(expected, abs=1e-3)
    assert [item["pageRank"] for item in notes.tour(folder="q")["results"]] == [scores["q/b"]]
    with pytest.raises(BadInput, match="`folder` is empty"):
        notes.tour(folder="")


def test_the_outline_indents_headings_and_counts_what_it_leaves_out(notes):
    assert notes.outline(folder="twice", maxDepth=3) == {
        "outline": "# Twice (twice)\n  ## First\n    ### Deep",
        "truncated": False,
        "noteCount": 1,
    }
    assert notes.outline(maxChars=1) == {
        "outline": "# both (both)\n\n[truncated: 5 notes omitted]",
        "truncated": True,
        "noteCount": 1,
    }


def test_an_empty_vault_answers_every_question(folder_of):
    notes = folder_of({}).build()
    empty = {"results": [], "truncated": False}
    assert notes.tour() == notes.list() == notes.search(query="x") == empty
    assert notes.outline()["noteCount"] == 0
    assert notes.lint() == []
