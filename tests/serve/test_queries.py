import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fieldvault.core.errors import BadInput
from tests.serve.library import LITERALS, field


@pytest.mark.parametrize(("number", "query"), [*enumerate(LITERALS)])
def test_the_literal_text_ranks_first_and_looser_matches_follow(ask, number, query):
    page = ask("search_knowledge", query=query, limit=20)
    paths = field(page, "path")
    assert paths.index(f"literal/{number}.md") < paths.index(f"decoy/{number}.md")
    assert query.lower() in page["results"][0]["content"].lower()
    assert field(page, "score") == sorted(field(page, "score"))


def test_the_literal_text_ranks_first_beside_a_word_that_matches_nothing(ask):
    assert field(ask("search_knowledge", query="-sV xylophone"), "path")[-1] == "decoy/0.md"


def test_punctuation_alone_finds_the_rows_that_hold_it(ask):
    assert field(ask("search_commands", query="|"), "raw_command") == ["cat hosts.json | jq .name"]
    assert field(ask("search_knowledge", query="|"), "section") == ["Recon"]
    assert ask("search_knowledge", query="§")["unmatched_terms"] == ["§"]


def test_punctuation_beside_words_does_not_force_any_terms(ask):
    assert ask("search_commands", query="cat | jq")["match_mode"] == "all_terms"


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("kerberoast", "Kerberoasting"),
        ("credential", "credentials"),
        ("credentia", "credentials"),
        ("certi", "certipy"),
        ("cafe zurich", "Café Zürich"),
        ("数据库", "数据库每天备份一次"),
        ("数据库备份", "数据库每天备份一次"),
    ],
)
def test_stems_prefixes_accents_and_cjk_find_the_text(ask, query, found):
    assert found in " ".join(field(ask("search_knowledge", query=query), "content"))


@pytest.mark.parametrize(("typo", "meant"), [("nmpa", "nmap"), ("sqlnap batch", "sqlmap batch")])
@pytest.mark.parametrize("tool", ["search_commands", "search_knowledge"])
def test_a_typo_is_offered_its_word(ask, tool, typo, meant):
    page = ask(tool, query=typo)
    assert page["did_you_mean"] == meant
    assert meant in page["notice"]


def test_a_word_that_exists_or_resembles_none_gets_no_suggestion(ask):
    assert ask("search_commands", query="nmap")["did_you_mean"] is None
    assert ask("search_commands", query="xylophone")["did_you_mean"] is None


def test_a_title_finds_its_document(ask):
    page = ask("search_knowledge", query="Migrating the Aviary")
    assert field(page, "path") == ["Migrating the Aviary.md"]


@pytest.mark.parametrize("name", ["nxc", "netexec", "NetExec"])
def test_a_tool_is_found_by_any_of_its_names(ask, name):
    expected = ["nxc smb dc.citadel.htb --shares"]
    assert field(ask("search_commands", query=name), "raw_command") == expected
    assert field(ask("search_commands", tool=name), "raw_command") == expected
    assert field(ask("search_knowledge", query=name), "section") == ["Roasting"]


def test_a_question_finds_its_command_and_its_stop_words_match_nothing(ask):
    page = ask("search_commands", query="What was that certipy command I used for ESC8?")
    assert field(page, "tool") == ["certipy"]


def test_a_question_is_not_held_to_the_one_row_that_has_all_its_words(ask):
    page = ask("search_knowledge", query="where did my login form leak credentials")
    assert (page["match_mode"], page["results"][0]["section"]) == ("any_terms", "Foothold")
    assert ask("search_knowledge", query="the login form leaked")["match_mode"] == "all_terms"


@pytest.mark.parametrize("word", ["which", "who"])
def test_a_stop_word_alone_is_searched(ask, word):
    assert field(ask("search_commands", query=word), "tool")[0] == word


def test_filters_apply_before_the_cut(ask):
    assert "limits.md" not in field(ask("search_knowledge", query="quota"), "path")
    assert field(ask("search_knowledge", query="quota", tags=["#Current"]), "path") == ["limits.md"]


def test_match_mode_says_how_the_words_were_joined(ask):
    modes = {
        query: ask("search_commands", query=query)["match_mode"]
        for query in ("", "nmap sudo", "xylophone", "nmap certipy", "xylophone marimba")
    }
    assert [*modes.values()] == ["filtered", "all_terms", "all_terms", "any_terms", "any_terms"]


def test_required_terms_are_literal_and_survive_any_terms(ask):
    def sections(*required):
        page = ask("search_knowledge", query="lighthouse ticket", required_terms=required)
        return sorted(field(page, "section"))

    assert sections() == ["Notes", "Roasting"]
    assert sections("KERBEROASTING gave", "cafe") == ["Roasting"]
    assert sections("kerberoast") == []
    assert sections("gave Kerberoasting") == []


def test_unmatched_terms_are_those_with_no_hit_of_their_own_under_the_filters(ask):
    page = ask(
        "search_knowledge",
        query="ticket lighthouse, xylophone?",
        tags=["windows"],
        required_terms=["ESC8", "Marimba!", "xylophone"],
    )
    assert page["unmatched_query_terms"] == ["lighthouse", "xylophone"]
    assert page["unmatched_required_terms"] == ["Marimba!", "xylophone"]
    assert page["unmatched_terms"] == ["lighthouse", "xylophone", "Marimba!"]


def test_identical_passages_appear_once(ask):
    assert len(ask("search_knowledge", query="boilerplate")["results"]) == 1


def test_an_excerpt_is_short_holds_the_match_and_knows_its_line(ask, library):
    [hit] = ask("search_knowledge", query="albatross")["results"]
    assert hit["content"].startswith(" … ")
    assert "the albatross appears" in hit["content"]
    assert len(hit["content"].split()) <= 66
    assert "albatross" in (library.notes / hit["path"]).read_text().split("\n")[hit["line"] - 1]


@pytest.mark.parametrize(
    "arguments",
    [
        {"query": " "},
        {"query": '"" (*)'},
        {"query": "x" * 1001},
        {"query": "x", "required_terms": [" "]},
        {"query": "x", "required_terms": ["x"] * 11},
        {"query": "x", "required_terms": ["x" * 1001]},
    ],
)
def test_an_empty_or_oversized_question_is_refused(ask, arguments):
    with pytest.raises(BadInput):
        ask("search_knowledge", **arguments)


PIECES = [
    *"\"'*()^{}\\:-+|.,?_ \0\n\u0301İßﬁ数据🔥",
    "nmap",
    "NEAR",
    "OR",
    "text:",
    "'s",
    "’s",
    "the",
    "é",
]
typed = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=8).map("".join)


@settings(derandomize=True, deadline=None, max_examples=300, suppress_health_check=[*HealthCheck])
@given(query=typed, required=typed)
def test_nothing_typed_is_syntax(ask, query, required):
    assert ask("search_commands", query=query)["query"] == query
    page = ask("search_knowledge", query=f"nmap {query}", required_terms=[f"{required}."])
    assert page["match_mode"] in ("all_terms", "any_terms")
    assert ask("search_knowledge", query=f"nmap {query}")["results"]
