import json

import pytest

from fieldvault.core.errors import BadInput

BODY = 'ferry "quoted" 渡し船\n' * 30
FILES = {
    "hub.md": " ".join(f"[[n{number}]]" for number in range(40)),
    **{
        f"n{n}.md": f"---\ntitle: {'Éea'[n % 3]}{n:02}\ntags: [t]\n---\n## H\n\n{BODY}"
        for n in range(40)
    },
}


@pytest.fixture(scope="module")
def notes(folder_of):
    return folder_of(FILES).build()


def sent(reply):
    return len(json.dumps(reply, ensure_ascii=False, separators=(",", ":")))


@pytest.mark.parametrize(
    ("tool", "arguments", "budgets"),
    [
        ("search", {"query": "ferry", "limit": 40}, range(300, 3000, 97)),
        ("semantic_search", {"query": "ferry", "limit": 40}, range(500, 3000, 97)),
        ("search_chunks", {"query": "ferry", "limit": 40}, range(1200, 5000, 97)),
        ("list", {}, range(300, 3000, 7)),
        ("tour", {"limit": 40}, range(200, 3000, 7)),
        ("outline", {}, range(120, 800, 3)),
    ],
)
def test_the_text_that_is_sent_fits_and_uses_its_room(notes, tool, arguments, budgets):
    for budget in budgets:
        reply = getattr(notes, tool)(**arguments, maxChars=budget)
        assert budget - 2 * budgets.start < sent(reply) <= budget
        assert reply["truncated"]


def test_neighbours_fit_beside_the_note_and_a_cut_snippet_is_the_last(notes):
    for budget in range(400, 3000, 131):
        reply = notes.read_with_context(id="hub", maxChars=budget)
        assert reply["truncated"]
        *whole, last = [item["snippet"]["text"] for item in reply["neighbors"]]
        assert budget - 100 < len("".join([*whole, last])) <= budget
        assert all(text == BODY.strip() for text in whole)
        assert last == BODY.strip() or last.endswith("…")


def test_passages_keep_their_whole_budget_and_neighbours_still_get_room(notes):
    asked = {"query": "ferry", "limit": 40, "maxChars": 2000}
    reply = notes.search_chunks_with_context(**asked)
    assert reply["chunks"] == notes.search_chunks(**asked)["results"]
    assert reply["chunksTruncated"] and [item["id"] for item in reply["neighbors"]] == ["hub"]


def test_the_first_result_comes_whole_and_a_limit_is_no_truncation(notes):
    overrun = notes.search(query="ferry", maxChars=1)
    assert (len(overrun["results"]), overrun["truncated"]) == (1, True)
    assert notes.search(query="ferry", limit=1) == overrun | {"truncated": False}


def test_the_list_pages_through_one_snapshot_in_dictionary_order(folder_of):
    notes = folder_of(FILES).build()
    page = notes.list(tag="t", maxChars=900)
    with pytest.raises(BadInput, match="another query"):
        notes.list(cursor=page["nextCursor"])
    notes.write({"new.md": "---\ntitle: zz\ntags: [t]\n---\n"}).build()
    titles = [item["title"] for item in page["results"]]
    while "nextCursor" in page:
        page = notes.list(tag="t", maxChars=900, cursor=page["nextCursor"])
        titles += [item["title"] for item in page["results"]]
    assert len(titles) == 40
    assert titles == sorted(set(titles), key=lambda title: title.replace("É", "e"))
    assert not page["truncated"]
