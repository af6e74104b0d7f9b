"""nDCG, recall and MRR by document, from the pages that a client would be given."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import log2
from typing import Any

from fieldvault.core.errors import ModelUnavailable
from fieldvault.schemas.kinds import KINDS
from fieldvault.serve.search.evaluate.gold import Question
from fieldvault.serve.search.hybrid.federation import LOCAL
from fieldvault.serve.search.hybrid.operations import VAULT_FIND
from fieldvault.serve.search.keyword.query import MAX_QUERY_CHARS
from fieldvault.serve.search.paging import Record
from fieldvault.serve.snapshot.reader import Vault

_MAX_PAGES = 10  # followed in search of enough distinct documents


def evaluate(
    vault: Vault,
    questions: Sequence[Question],
    modes: Iterable[str] = ("keyword",),
    depth: int = 10,
    *,
    rerank: bool = False,
    progress: Callable[[], object] = lambda: None,
) -> dict[str, dict[str, Any]]:
    """Means over the questions, by mode. A mode that falls back raises ModelUnavailable."""
    report = {}
    for mode in modes:
        scores = []
        for question in questions:
            paths = _documents(vault, question.query, mode, rerank, depth)
            scores.append(_scores(paths, question, depth))
            progress()
        ndcg, recall, mrr = (
            sum(score[place] for score in scores) / (len(scores) or 1) for place in range(3)
        )
        report[mode] = {
            "ndcg": round(ndcg, 4),
            "recall": round(recall, 4),
            "mrr": round(mrr, 4),
            "questions": len(questions),
            "missed": [q.query for q, score in zip(questions, scores, strict=True) if not score[0]],
        }
    return report


def names_of(path: str) -> tuple[str, ...]:
    """What a gold set may call a document. BEIR's ids know nothing of folders."""
    stem = path.rpartition(".")[0]
    return path, stem, stem.rpartition("/")[2]


def pages(vault: Vault, query: str, mode: str, rerank: bool, depth: int) -> Iterator[list[Record]]:
    """Yield the pages that a client would get, or raise ModelUnavailable if the mode falls back."""
    arguments = {
        "query": query.strip()[:MAX_QUERY_CHARS],
        "mode": mode,
        "rerank": rerank,
        "vaults": [LOCAL],
        "limit": depth,
        "max_chars": 20000,
    }
    for _ in range(_MAX_PAGES):
        page = VAULT_FIND(vault, arguments)
        if (page["mode"], page["reranked"]) != (mode, rerank):
            raise ModelUnavailable(f"The mode {mode} cannot be evaluated. {page['notice']}")
        yield page["results"]
        if not page["has_more"]:
            return
        arguments["cursor"] = page["next_cursor"]


def _documents(vault: Vault, query: str, mode: str, rerank: bool, depth: int) -> list[str]:
    paths: dict[str, None] = {}
    in_notes = {kind.name for kind in KINDS.values() if kind.in_notes}
    for hits in pages(vault, query, mode, rerank, depth):
        paths.update({hit["path"]: None for hit in hits if hit["kind"] in in_notes})
        if len(paths) >= depth:
            break
    return [*paths][:depth]


def _scores(paths: list[str], question: Question, depth: int) -> tuple[float, float, float]:
    unfound = dict(question.relevant)
    grades = [next((unfound.pop(n) for n in names_of(path) if n in unfound), 0) for path in paths]
    ideal = sorted(question.relevant.values(), reverse=True)[:depth]
    first = next((rank for rank, grade in enumerate(grades, 1) if grade), None)
    return (
        _gain(grades) / _gain(ideal),
        1 - len(unfound) / len(question.relevant),
        1 / first if first else 0.0,
    )


def _gain(grades: list[int]) -> float:
    return sum(grade / log2(rank + 1) for rank, grade in enumerate(grades, 1))
