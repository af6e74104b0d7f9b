import json
from math import log2

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fieldvault.core.errors import BadInput, ModelUnavailable
from fieldvault.serve.search.evaluate import Question, evaluate, read_gold

BEIR = {
    "corpus.jsonl": '{"_id": "d1", "text": "tar xf a.tar"}\n{"_id": "d2", "text": "gzip ```a"}\n',
    "queries.jsonl": '{"_id": "q1", "text": "tar"}\n{"_id": "q2", "text": "unjudged"}\n',
    "qrels/test.tsv": "query-id\tcorpus-id\tscore\nq1\td1\t2\nq1\td2\t0\n",
}


def written(folder, files, save=str.encode):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(save(text))
    return folder


def test_the_measures_are_the_textbooks(plain):
    questions = [
        # The only two matches come in this order: backups has more of the words.
        Question("night database storage dough", {"opsec/kitchen": 2, "labs/forest.md": 1}),
        Question("zeppelin", {"forest": 1}),
    ]
    ndcg = (2 / log2(3)) / (2 + 1 / log2(3))
    assert evaluate(plain.vault, questions)["keyword"] == {
        "ndcg": round(ndcg / 2, 4),
        "recall": 0.25,
        "mrr": 0.25,
        "questions": 2,
        "missed": ["zeppelin"],
    }


def test_each_mode_is_scored_as_itself_or_not_at_all(plain, embedded):
    questions = [Question("recipe for bread", {"opsec/kitchen.md": 1})]
    report = evaluate(embedded.vault, questions, ["keyword", "hybrid"])
    assert (report["keyword"]["ndcg"], report["hybrid"]["ndcg"]) == (0, 1)
    with pytest.raises(ModelUnavailable, match="no vectors"):
        evaluate(plain.vault, questions, ["hybrid"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_both_layouts_are_read_as_windows_saves_them(tmp_path, encoding):
    ours = json.dumps({"questions": [{"query": "tar", "relevant": {"d1": 2}}]}, indent=2)
    files = {**BEIR, "gold.json": ours}
    written(tmp_path, files, lambda text: f"{text}\n".replace("\n", "\r\n").encode(encoding))
    assert read_gold(tmp_path) == read_gold(tmp_path / "gold.json") == [Question("tar", {"d1": 2})]


def test_judgements_saved_by_a_spreadsheet_are_read_by_their_header(tmp_path):
    qrels = '"score"\t"note"\t"corpus-id"\t"query-id"\n"2.0"\t""\t"d1"\t"q1"\n'
    written(tmp_path, {**BEIR, "qrels/test.tsv": qrels})
    assert read_gold(tmp_path) == [Question("tar", {"d1": 2})]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("gold.json", "{", "not JSON"),
        ("gold.json", '{"questions": [{"query": "x"}]}', r"questions\[0\].*relevant"),
        ("qrels/test.tsv", "q1\td1\t1\nq1 d2 1\n", "Line 2"),
        ("qrels/test.tsv", "q9\td1\t1\n", "`q9`"),
        ("qrels/test.tsv", "q1\td1\t0\n", "nothing as relevant"),
        ("queries.jsonl", "\n[]\n", "Line 2"),
    ],
)
def test_a_bad_gold_set_is_refused_with_the_place(tmp_path, name, text, message):
    written(tmp_path, {**BEIR, name: text})
    with pytest.raises(BadInput, match=message):
        read_gold(tmp_path / name if name == "gold.json" else tmp_path)


@settings(derandomize=True, deadline=None, suppress_health_check=[*HealthCheck])
@given(
    st.lists(st.sampled_from(["q1\td1\t", "q1", "\t", "\n", "\r", "1", "0", "-1", "9" * 400, "é"]))
)
def test_any_judgements_are_scored_or_refused(plain, tmp_path, pieces):
    written(tmp_path, {**BEIR, "qrels/test.tsv": "".join(pieces)})
    try:
        questions = read_gold(tmp_path)
    except BadInput as error:
        assert "test.tsv" in error.message
    else:
        assert evaluate(plain.vault, questions)["keyword"]["missed"] == ["tar"]


def test_a_beir_corpus_is_indexed_apart_from_the_users_notes(workspace):
    gold = written(workspace.folder / "gold", BEIR)
    workspace.write("mine.md", "tar tar tar\n")
    before = workspace.build().revision
    assert "--corpus" in workspace.run("eval", gold, status=1).stderr
    env = {"WRITEUPS": str(workspace.notes)}
    done = workspace.run("eval", gold, "--corpus", "commands", env=env)
    assert done.stdout.splitlines()[1].split() == ["keyword", "1.000", "1.000", "1.000", "1"]
    assert "Only keyword mode" in done.stderr
    assert workspace.vault.snapshot().revision == before
