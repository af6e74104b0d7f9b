import json

import pytest

from fieldvault.core.errors import BadInput, NotFound
from tests.serve.library import NOTES, asker, every_page, fence, field


def size(page):
    return sum(len(json.dumps(record, ensure_ascii=False)) for record in page["results"])


@pytest.mark.parametrize(
    ("tool", "question", "total"),
    [
        ("search_commands", {"query": "curl"}, 300),
        ("search_commands", {"query": "curl -v"}, 200),
        ("search_commands", {"query": "http://site/7 xylophone"}, 301),
        ("search_commands", {"tool": "curl"}, 300),
        ("search_knowledge", {"query": "quota"}, 61),
        ("search_knowledge", {"query": "rule, on quota"}, 60),
    ],
)
def test_pages_of_any_size_hold_every_row_once_and_in_one_order(ask, tool, question, total):
    def ids(**paging):
        return [i for p in every_page(ask, tool, **question, **paging) for i in field(p, "id")]

    in_large_pages = ids(limit=100, max_chars=20000)
    assert len(set(in_large_pages)) == len(in_large_pages) == total
    assert ids(limit=7) == in_large_pages
    assert ids(limit=100, max_chars=1500) == in_large_pages


def test_the_limit_and_the_budget_set_different_flags(ask):
    def flags(page):
        return page["has_more"], page["truncated"], page["records_clipped"]

    assert flags(ask("search_commands", query="curl", limit=2)) == (True, False, False)
    assert flags(ask("search_commands", query="sudo", limit=1)) == (False, False, False)
    tight = ask("search_commands", query="curl", max_chars=1000)
    assert flags(tight) == (True, True, False)
    assert 500 < size(tight) <= 1000


def test_a_long_field_is_clipped_and_a_record_too_large_for_any_page_becomes_a_reference(ask):
    page = ask("search_commands", query="payload")
    [hit] = page["results"]
    assert (len(hit["raw_command"]), hit["truncated"], page["records_clipped"]) == (
        2000,
        True,
        True,
    )

    small = ask("search_commands", query="payload", max_chars=500)
    [stand_in] = small["results"]
    assert stand_in.keys() >= {"kind", "reference", "id", "truncated", "notice"}
    assert stand_in["preview"].startswith("openssl enc -in payload")
    assert (stand_in["kind"], stand_in["reference"]) == ("reference", hit["reference"])
    assert small["truncated"]
    assert size(small) <= 500


def test_the_smallest_budget_still_shows_where_a_passage_is_and_what_it_says(ask):
    page = ask("search_knowledge", query="breakwater", max_chars=500)
    [hit] = page["results"]
    assert "breakwater" in NOTES[hit["path"]].split("\n")[hit["line"] - 1]
    assert "on the breakwater" in hit["preview"]
    assert size(page) <= 500


def test_repeats_of_a_command_come_after_the_other_matches_and_none_is_lost(workspace):
    for n in range(4):
        workspace.write(f"{n}.md", fence("sudo -l", f"sudo -l -U user{n}", "sudo ls l"))
    workspace.build()
    for limit in (1, 3, 100):
        pages = every_page(asker(workspace), "search_commands", query="sudo -l", limit=limit)
        found = [text for page in pages for text in field(page, "raw_command")]
        assert (found[0], len(set(found[:5]))) == ("sudo -l", 5)
        assert found[5:] == ["sudo -l"] * 3 + ["sudo ls l"] * 4


def test_a_cursor_is_tied_to_its_question(ask):
    cursor = ask("search_commands", query="curl")["next_cursor"]
    for tool, question in [
        ("search_commands", {"query": "site"}),
        ("search_commands", {"query": "curl", "tool": "curl"}),
        ("search_scripts", {"query": "curl"}),
    ]:
        with pytest.raises(BadInput, match="another query"):
            ask(tool, **question, cursor=cursor)
    for damaged in ("", "25", cursor[:-1], cursor.replace(".a.", ".b."), f"{cursor}é"):
        with pytest.raises(BadInput, match="malformed"):
            ask("search_commands", query="curl", cursor=damaged)


def test_a_cursor_pages_on_across_a_promotion_until_its_snapshot_is_collected(workspace):
    workspace.configure("[snapshots]\nkeep = 2\n")

    def index(numbers):
        workspace.write("a.md", fence(*(f"curl http://site/{n}" for n in numbers)))
        workspace.build()

    index(range(30))
    ask = asker(workspace)
    expected = field(ask("search_commands", query="curl", limit=30), "id")
    first = ask("search_commands", query="curl")
    onward = {"query": "curl", "cursor": first["next_cursor"], "limit": 30}

    index(range(15, 50))
    for reader in (ask, asker(workspace)):
        assert field(first, "id") + field(reader("search_commands", **onward), "id") == expected
    assert len(ask("search_commands", query="curl", limit=100, max_chars=20000)["results"]) == 35

    index(range(16, 50))
    index(range(17, 50))
    with pytest.raises(NotFound, match="no longer retained"):
        ask("search_commands", **onward)


def test_a_listing_pages_by_offset(ask):
    whole = field(ask("list_tools", limit=100), "name")
    first = ask("list_tools", limit=3)
    assert first["next_cursor"] == "3"
    assert field(first, "name") + field(ask("list_tools", cursor="3"), "name") == whole
    assert ask("list_tools", cursor="9999")["results"] == []
    for cursor in ("-1", "x"):
        with pytest.raises(BadInput):
            ask("list_tools", cursor=cursor)


def test_scores_and_order_are_the_same_after_edits_as_after_a_rebuild(workspace):
    def answers():
        ask = asker(workspace)
        page = ask("search_knowledge", query="heron marsh", limit=50, max_chars=20000)
        return field(page, "reference"), field(page, "score")

    for n in range(12):
        workspace.write(f"{n}.md", f"The {'heron' if n % 3 else 'marsh'} of pond {n % 8}.\n")
    workspace.build()
    workspace.write("1.md", "The heron of pond 9.\n")
    (workspace.notes / "3.md").rename(workspace.notes / "moved.md")
    workspace.build()
    incremental = answers()
    workspace.build(rebuild=True)
    assert len(incremental[0]) > 8
    assert answers() == incremental


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("search_related", {"technique": "a" * 1001}), ("search_commands", {"tags": ["a"] * 50_000})],
)
def test_arguments_past_their_limits_are_refused(ask, tool, arguments):
    with pytest.raises(BadInput, match="longer than"):
        ask(tool, **arguments)
