import json

import pytest

from fieldvault.core.errors import BadInput
from fieldvault.schemas.tools.find import FIND
from fieldvault.serve.tools.writeups.operations import OPERATIONS
from tests.serve.find.library import column, every_hit

READ_CONTEXT = next(op for op in OPERATIONS if op.tool.name == "read_context")


@pytest.mark.parametrize(
    ("question", "kind", "path"),
    [
        ("how long do we retain archived data?", "passage", "ops/backups.md"),
        ("recipe for bread", "passage", "opsec/kitchen.md"),
        ("is my drive filling up", "command", "ops/disks.md"),
        ("bounce the k8s service", "history", "zsh_history"),
    ],
)
def test_a_question_finds_text_that_has_none_of_its_words(embedded, question, kind, path):
    best = embedded.find(question)["results"][0]
    assert (best["kind"], best["path"]) == (kind, path)
    assert path not in column(embedded.find(question, mode="keyword"), "path")


@pytest.mark.parametrize(
    ("query", "kind", "path", "line", "section"),
    [
        ("database dumped every night", "passage", "ops/backups.md", 9, "Schedule"),
        ("What was that certipy command I used for ESC8?", "command", "labs/forest.md", 6, "ESC8"),
        ("python requests post login pin", "script", "labs/forest.md", 19, "Guessing"),
        ("kubectl rollout restart", "history", "zsh_history", None, None),
    ],
)
def test_each_kind_says_where_it_is_from(find, plain, query, kind, path, line, section):
    page = find(query)
    best = page["results"][0]
    assert (best["kind"], best["path"], best["line"], best["section"]) == (
        kind,
        path,
        line,
        section,
    )
    assert set(FIND.result_keys) <= page.keys()
    context = READ_CONTEXT(plain.vault, {"reference": best["reference"]})
    assert best["snippet"].strip(" …").splitlines()[-1] in context["content"]


@pytest.mark.parametrize("mode", ["keyword", "hybrid"])
@pytest.mark.parametrize(
    ("query", "text"),
    [("-sV", "nmap -sV"), ("10.0.0.2", "10.0.0.2"), ("ERRQUOKKA7", "ERRQUOKKA7")],
)
def test_text_as_it_was_typed_comes_first_even_from_pasted_output(embedded, mode, query, text):
    assert text in embedded.find(query, mode=mode)["results"][0]["snippet"]


def test_repeats_collapse_and_count_the_sources_in_scope(find):
    def copies(**filters):
        hits = find("rsync photos nas", **filters)["results"]
        return [(hit["kind"], hit["sources"]) for hit in hits if "rsync" in hit["snippet"]]

    assert copies(kinds=["command"]) == [("command", 2)]
    assert copies(kinds=["command"], tags=["linux"]) == [("command", 1)]


def test_a_passage_that_only_repeats_a_command_is_left_out(find):
    hits = find("certipy relay")["results"]
    assert [hit["kind"] for hit in hits if "certipy" in hit["snippet"]] == ["command"]


def test_deprecated_notes_are_dropped_before_the_cut(find):
    assert column(find("quota", limit=1), "path") == ["quota/current.md"]
    assert "quota/old" in find("quota", include_deprecated=True)["results"][0]["path"]


@pytest.mark.parametrize("mode", ["keyword", "hybrid"])
def test_a_stale_note_scores_seven_tenths(new_library, model, mode):
    text = "# Caps\n\nThe throttle trips at the ninth retry.\n"
    library = new_library(True).add({"a.md": f"---\nstatus: current\n---\n{text}"})
    (current,) = column(library.find("throttle", mode=mode), "score")
    library.add({"a.md": f"---\nstatus: stale\n---\n{text}"})
    (stale,) = column(library.find("throttle", mode=mode), "score")
    assert stale == pytest.approx(0.7 * current, abs=0.001)
    assert stale > 0.1


@pytest.mark.parametrize(
    ("filters", "paths"),
    [
        ({"folder": "ops"}, {"ops/backups.md", "ops/disks.md"}),
        ({"folder": "./opsec/"}, {"opsec/kitchen.md"}),
        ({"folder": "o%"}, set()),
        ({"tags": ["#Linux", "ops"]}, {"ops/disks.md"}),
        ({"after": "2024-03-01"}, {"ops/backups.md", "zsh_history"}),
        ({"before": "2023-01-15"}, {"ops/disks.md"}),
        ({"after": "2023-11-14", "before": "2023-11-14"}, {"zsh_history"}),
        ({"kinds": ["history"]}, {"zsh_history"}),
    ],
)
def test_filters_apply_before_the_cut(find, filters, paths):
    page = find("heron count database df dough kubectl lsof", **filters)
    assert set(column(page, "path")) == paths


def test_pages_reach_every_match_once_and_agree_whatever_their_size(find):
    hits = every_hit(find, "heron count", folder="log", limit=100)
    assert sorted(hit["path"] for hit in hits) == sorted(f"log/{n}.md" for n in range(230))
    assert every_hit(find, "heron count", folder="log", limit=37) == hits


def test_a_page_keeps_to_its_budget(plain):
    page = plain.find("heron", max_chars=900)
    assert 0 < sum(len(json.dumps(hit)) for hit in page["results"]) <= 900
    assert page["truncated"] and page["has_more"]


def test_a_cursor_belongs_to_its_question(plain):
    cursor = plain.find("heron")["next_cursor"]
    for changed in ({"folder": "log"}, {"mode": "semantic"}, {"cursor": f"{cursor}~AAAA"}):
        with pytest.raises(BadInput, match="another query"):
            plain.find("heron", **{"cursor": cursor, **changed})


def test_a_typo_is_named_and_corrected(plain):
    page = plain.find("nmpa", mode="keyword")
    assert (page["results"], page["unmatched_terms"], page["did_you_mean"]) == (
        [],
        ["nmpa"],
        "nmap",
    )


def test_hybrid_search_does_not_answer_nonsense(embedded):
    assert embedded.find("medieval tapestry symbolism")["results"] == []


@pytest.mark.parametrize(
    "query", ["what's \"read?", "|", "a AND NOT (b", "数据库", "\0x", "?" * 1000]
)
def test_no_query_is_a_syntax_error(find, query):
    assert find(query)["query"] == query


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"query": " "}, "empty"),
        ({"query": "x" * 1001}, "1,000"),
        ({"query": "x", "hypothetical": "x" * 4001}, "4,000"),
        ({"query": "x", "after": "yesterday"}, "`after` must be a date"),
        ({"query": "x", "cursor": "~AAAA"}, "malformed"),
    ],
)
def test_bad_arguments_are_named(plain, arguments, message):
    with pytest.raises(BadInput, match=message):
        plain.find(**arguments)


def test_a_vault_of_two_notes_still_ranks_by_how_many_words_match(new_library):
    library = new_library(False).add(
        {"a.md": "Rotate the signing key monthly.\n", "b.md": "```bash\n$ gpg --key x\n```\n"}
    )
    assert column(library.find("rotate signing key"), "path") == ["a.md", "b.md"]
    assert column(library.find("gpg key"), "path") == ["b.md", "a.md"]


def test_a_remembered_phrase_in_output_beats_prose_on_the_same_topic(new_library, model):
    library = new_library(True).add(
        {
            "log.md": "```\n$ make\nfatal remote branch rejected upstream\nstopping now\n```\n",
            "talk.md": "# Rejected branch\n\nThe remote rejected my branch, which was fatal.\n",
        }
    )
    assert library.find("fatal remote branch rejected")["results"][0]["path"] == "log.md"
    assert library.find("why was my branch rejected")["results"][0]["path"] == "talk.md"


def test_a_snippet_skips_opening_pictures_and_bare_headings_stay_apart(new_library):
    library = new_library(False).add(
        {"a.md": "# Owls\n\n![barn](x.png)\n\nThey hunt.\n\n# Owls at dusk\n\n# Owls at dawn\n"}
    )
    hits = {(hit["line"], hit["snippet"]) for hit in library.find("owls")["results"]}
    assert hits == {(5, "They hunt."), (7, "Owls at dusk"), (9, "Owls at dawn")}
    assert column(library.find("barn"), "line") == [3]


def test_a_passage_found_by_its_title_stays_if_it_says_more_than_its_command(new_library):
    command = "```bash\n$ make deploy\n```\n\n"
    warning = "Never on a Friday, and never while the nightly import still holds its table locks.\n"
    library = new_library(False).add({"osprey.md": f"Ship it:\n\n{command}{warning}"})
    assert sorted(column(library.find("osprey"), "kind")) == ["command", "passage"]
    assert column(library.add({"osprey.md": command}).find("osprey"), "kind") == ["command"]


def test_a_passage_gains_by_the_questions_words_elsewhere_in_its_note(new_library):
    remark = "## Trouble\n\nThe upload timed out {}.\n"
    library = new_library(False).add(
        {
            "a.md": f"# A\n\nNotes on the kiln.\n\n{remark.format('once')}",
            "b.md": f"# B\n\nNotes on the ferry.\n\n{remark.format('again and again and again')}",
        }
    )
    for setting, path in (("ferry", "b.md"), ("kiln", "a.md")):
        hits = library.find(f"where did the {setting} upload time out")["results"]
        assert next(hit["path"] for hit in hits if hit["section"] == "Trouble") == path


def test_a_question_that_asks_why_is_shown_the_reason(new_library):
    remarks = [f"The pump log for week {n} shows a stop, as all can see in it." for n in range(14)]
    reason = "The pump had to stop because ice had formed in the pipe."
    library = new_library(False).add({"a.md": " ".join(["# Log\n\n", *remarks, reason, "Fine."])})
    assert reason in library.find("why did the pump stop")["results"][0]["snippet"]
    assert reason not in library.find("pump stop")["results"][0]["snippet"]


@pytest.mark.parametrize("near", ["a.md", "b.md"])
def test_words_in_one_sentence_beat_the_same_words_far_apart(new_library, near):
    filler = "Nothing else was of note that day. " * 5
    notes = dict.fromkeys(["a.md", "b.md"], f"The valve was new. {filler}It began to leak.\n")
    notes[near] = f"The valve was new. It began to leak. {filler}\n"
    notes |= {f"{number}.md": "Other things.\n" for number in range(4)}
    assert (
        column(new_library(False).add(notes).find("where was a leak in a valve"), "path")[0] == near
    )


@pytest.mark.parametrize("run", [{"cwd": "/srv/shop"}, {"outcome": "failure"}, {"runner": "codex"}])
def test_a_filter_on_runs_leaves_out_history_that_is_near_in_meaning(find, run):
    assert column(find("restart the deployment", kinds=["history"]), "snippet")
    assert find("restart the deployment", **run)["results"] == []
