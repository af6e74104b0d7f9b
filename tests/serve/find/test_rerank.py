import pytest

from fieldvault.core.errors import ModelUnavailable
from fieldvault.serve.search.hybrid.answer import RERANK_DEPTH as DEPTH
from fieldvault.serve.search.semantic.cross_encoder import cross_encoder
from tests.serve.find.library import column


@pytest.fixture
def reranker(plain):
    try:
        return cross_encoder(plain.settings)
    except ModelUnavailable as error:
        pytest.skip(f"No reranking model: {error}")


def test_the_forward_pass_gives_the_score_on_the_models_card(reranker):
    pair = "How many people live in Berlin?", "Berlin is well known for its museums."
    assert reranker.logit(*pair) == pytest.approx(-4.320078, abs=0.01)


def test_reranking_prefers_the_text_that_answers(new_library, reranker):
    library = new_library(False).add(
        {
            "asks.md": "Nobody asked which port the proxy listens on.\n",
            "tells.md": "The proxy listens on port 3128 by default.\n",
        }
    )
    question = "what port does the proxy listen on"
    scores = [
        dict(zip(column(page, "path"), column(page, "score"), strict=True))
        for page in (library.find(question), library.find(question, rerank=True))
    ]
    assert scores[1]["tells.md"] > scores[0]["tells.md"]
    assert scores[1]["asks.md"] == scores[0]["asks.md"]
    assert next(iter(scores[1])) == "tells.md"


def test_only_the_top_hits_move(plain, reranker):
    before, after = (plain.find("heron", limit=15, rerank=on) for on in (False, True))
    assert after["reranked"] and after["results"][:DEPTH] != before["results"][:DEPTH]
    assert after["results"][DEPTH:] == before["results"][DEPTH:]
    assert column(after, "score") == sorted(column(after, "score"), reverse=True)


def test_without_the_model_the_hits_stay_and_the_page_says_so(plain, tmp_path):
    page = plain.using(reranker=str(tmp_path)).find("heron", rerank=True)
    assert not page["reranked"] and "not reranked" in page["notice"]
    assert page["results"] == plain.find("heron")["results"]
