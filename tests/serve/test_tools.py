import pytest

from fieldvault.core.errors import BadInput, NotFound
from tests.serve.library import every_page, field


def test_a_command_says_where_it_came_from(ask, library):
    [hit] = ask("search_commands", query="nmap -sV")["results"]
    assert hit["source"] == {
        "file": "Harbor (Easy).md",
        "type": "box",
        "section": "Recon",
        "challenge_type": None,
    }
    assert (hit["template"], hit["purpose"]) == (
        "nmap -sV -p- {TARGET_IP}",
        "Scan every port for versions.",
    )
    lines = (library.notes / hit["path"]).read_text().split("\n")
    assert lines[hit["line"] - 1] == f"$ {hit['raw_command']}"


@pytest.mark.parametrize(
    ("filters", "tools"),
    [
        ({"tool": "JQ"}, ["cat"]),
        ({"tool": "map"}, ["nmap", "nmap", "sqlmap"]),
        ({"tool": "%"}, []),
        ({"category": "recon"}, ["nmap", "nmap"]),
        ({"category": "Recon"}, []),
        ({"tags": ["SQLi", "#windows"], "category": "ad"}, ["certipy", "netexec"]),
        ({"tags": ["linux", "windows"]}, []),
        ({"tool": "nmap", "writeup_type": "challenge"}, []),
        ({"challenge_type": "unknown"}, []),
    ],
)
def test_filters_on_commands_are_joined_by_and(ask, filters, tools):
    assert sorted(field(ask("search_commands", **filters), "tool")) == tools


def test_examples_of_a_tool_are_narrowed_by_purpose(ask):
    assert len(ask("get_tool_examples", tool_name="nmap")["results"]) == 2
    page = ask("get_tool_examples", tool_name="nmap", purpose="sudo")
    assert field(page, "raw_command") == ["sudo nmap -sU 10.10.10.5"]


def test_scripts_are_filtered_and_previewed(ask):
    [hit] = ask("search_scripts", language="PY", library="Requests", challenge_type="pwn")[
        "results"
    ]
    assert hit["code_preview"].split("\n")[9:] == ["step_7 = remote('target', 7)", "..."]
    assert ask("search_scripts", library="request")["results"] == []
    assert ask("search_scripts", language="js")["results"] == []


@pytest.mark.parametrize("technique", ["sql injection", "sqli", "SQL-Injection", "inject"])
def test_a_technique_is_found_by_name_spelling_or_part(ask, technique):
    pages = every_page(ask, "search_related", technique=technique, limit=1)
    groups = [page["results"][0] for page in pages]
    assert [(g["technique"], g["writeup_count"], g["total_writeup_count"]) for g in groups] == [
        ("SQL Injection", 1, 2)
    ] * 2
    citadel, harbor = (group["writeups"][0] for group in groups)
    assert (citadel["difficulty"], harbor["difficulty"]) == ("Hard", "Easy")
    assert citadel["tools"] == ["certipy", "echo", "netexec"]


def test_a_technique_without_writeups_has_no_group(ask):
    assert ask("search_related", technique="RBCD")["results"] == []


def test_suggestions_group_commands_by_tool(ask):
    page = ask("suggest_command", goal="scan for versions")
    assert page["match_mode"] == "all_terms"
    nmap = next(group for group in page["results"] if group["tool"] == "nmap")
    assert (len(nmap["examples"]), nmap["sources"]) == (2, ["Harbor (Easy).md"])
    assert len(ask("suggest_command", goal="curl", context={})["results"][0]["examples"]) == 3
    with pytest.raises(BadInput):
        ask("suggest_command", goal="scan", context={"ip": "10.0.0.1"})


def test_a_summary_pages_through_a_whole_writeup_in_order(ask):
    pages = every_page(ask, "get_writeup_summary", filename="many.md")
    lines = [line for page in pages for line in field(page, "line")]
    assert len(pages) > 1
    assert lines == list(range(4, 304))
    assert pages[0]["writeup"]["title"] == "Many"


def test_a_summary_needs_a_name_that_only_one_writeup_has(ask):
    with pytest.raises(BadInput, match=r"a/README\.md"):
        ask("get_writeup_summary", filename="README.md")
    assert ask("get_writeup_summary", filename="b/README.md")["writeup"]["path"] == "b/README.md"
    with pytest.raises(NotFound):
        ask("get_writeup_summary", filename="many")


def test_listings_count_what_the_filters_find(ask):
    for tool in ask("list_tools", category="recon")["results"]:
        assert tool == {"name": "nmap", "category": "recon", "command_count": 2}
    assert "rsync" not in field(ask("list_tools", limit=100), "name")
    assert ask("list_tools", writeup_type="sherlock")["results"] == []
    for category in ask("list_categories")["results"]:
        pages = every_page(ask, "search_commands", category=category["name"], limit=100)
        assert sum(len(page["results"]) for page in pages) == category["command_count"]
    tags = {tag.pop("name"): tag for tag in ask("list_tags", min_count=2)["results"]}
    assert tags["sqli"] == {"writeup_count": 2, "command_count": 9}
    assert "linux" not in tags
    assert field(ask("list_techniques", min_writeups=2), "technique") == ["SQL Injection"]
    assert field(ask("list_libraries"), "library") == ["pwn", "requests"]


def test_statistics_add_up(ask, library):
    stats = ask("vault_stats")
    assert stats["writeups"]["total"] == len([*library.notes.rglob("*.md")])
    assert stats["writeups"]["challenges"] == 1
    assert stats["commands"]["total"] == sum(stats["commands"]["by_category"].values()) == 313
    assert stats["scripts"] == {"total": 1, "by_language": {"python": 1}}
    assert stats["tools"]["top_10"][0] == "curl"
    assert "cat" not in stats["tools"]["top_10"]
    assert stats["history"]["total"] == 1


def test_a_short_chunk_that_only_asks_is_marked(ask):
    assert field(ask("search_knowledge", query="roastable account"), "question_only") == [True]
    assert field(ask("search_knowledge", query="lighthouse"), "question_only") == [False]
