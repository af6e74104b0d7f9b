"""The hits of several snapshots as one ranking, and an account of whatever had to be left out."""

from collections.abc import Iterator, Mapping
from heapq import merge
from itertools import chain, islice

from fieldvault.core.errors import ModelUnavailable
from fieldvault.schemas.kinds import KINDS
from fieldvault.schemas.settings import Settings
from fieldvault.serve.search.hybrid.federation import LOCAL
from fieldvault.serve.search.hybrid.fusion import Hit, Search, distinct, order
from fieldvault.serve.search.rows import searched_text
from fieldvault.serve.search.scope import Scope
from fieldvault.serve.search.semantic.hyde import hypothesise
from fieldvault.serve.search.semantic.models import EmbeddingModel
from fieldvault.serve.search.semantic.query import model_for, similarities
from fieldvault.serve.snapshot import Snapshot

_MOST_WORDS_TO_CORRECT = 3
_JUDGED = 3  # hits, of which one must be good
RERANK_DEPTH = 10
# Added to the first score, not put in its place: alone, the model does worse than the fusion.
_LOGIT_WEIGHT = 0.02


class Answer:
    def __init__(
        self,
        settings: Settings,
        snapshots: Mapping[str, Snapshot],
        query: str,
        scope: Scope,
        *,
        mode: str,
        rerank: bool = False,
        hypothetical: str = "",
        hyde: bool = False,
    ) -> None:
        self.notices: list[str] = []
        has_words = bool(query.strip())
        models = (
            {} if mode == "keyword" or not has_words else self._models(settings, snapshots, mode)
        )
        self.mode = mode if models else "keyword"
        if hyde and models and not hypothetical:
            hypothetical, notice = hypothesise(settings, query)
            self.notices += [notice] if notice else []
        elif (hyde or hypothetical) and not models:
            self.notices.append("A hypothetical answer has no effect on a keyword search.")
        self.hypothetical = hypothetical
        self.searches = []
        for name, snapshot in snapshots.items():
            model = models.get(name)
            near = similarities(settings, model, snapshot, query, hypothetical) if model else None
            keywords = has_words and (mode != "semantic" or near is None)
            self.searches.append(Search(name, snapshot, query, scope, near, keywords=keywords))
        hits = distinct(merge(*(search.hits() for search in self.searches), key=order))
        if not has_words:
            from fieldvault.serve.search.hybrid.newest import newest_first

            hits = newest_first(self.searches)
        first = [*islice(hits, _JUDGED)]
        self.is_weak = has_words and not any(hit.is_good for hit in first)
        self.hits: Iterator[Hit] = chain(first, hits)
        self.reranked = False
        if rerank and has_words:
            try:
                self.hits, self.reranked = reranked(settings, query, self.hits), True
            except ModelUnavailable as error:
                self.notices.append(f"The hits were not reranked. {error}")

    def unmatched_words(self) -> tuple[list[str], str | None]:
        """The words that nothing searched holds, and the query with such typos put right."""
        coverages = [c for search in self.searches for c in search.matchers.values()]
        if not coverages:
            return [], None
        unmatched = [w for w in coverages[0].unknown if all(w in c.unknown for c in coverages)]
        # In a long question an unknown word is usually a paraphrase, and no typo.
        if not unmatched or len(coverages[0].ranking.terms) > _MOST_WORDS_TO_CORRECT:
            return unmatched, None
        coverages.sort(key=lambda coverage: -coverage.size)
        corrections = (coverage.ranking.corrected(unmatched[:1]) for coverage in coverages)
        return unmatched, next(filter(None, corrections), None)

    def _models(
        self, settings: Settings, snapshots: Mapping[str, Snapshot], mode: str
    ) -> dict[str, EmbeddingModel]:
        models = {}
        for name, snapshot in snapshots.items():
            try:
                # A search downloads nothing unless it is asked for meaning alone.
                models[name] = model_for(settings, snapshot, download=mode == "semantic")
            except ModelUnavailable as error:
                where = "" if [*snapshots] == [LOCAL] else f" in `{name}`"
                self.notices.append(f"Searched by keyword only{where}. {error}")
        return models


def reranked(settings: Settings, query: str, hits: Iterator[Hit]) -> Iterator[Hit]:
    """Reorder the top hits by a cross-encoder, or raise ModelUnavailable and take none."""
    from fieldvault.serve.search.semantic.cross_encoder import cross_encoder

    model = cross_encoder(settings)
    top = list(islice(hits, RERANK_DEPTH))
    logits = [
        model.logit(query, searched_text(h.search.snapshot, KINDS[h.kind], h.row)) for h in top
    ]
    lowest = min(logits, default=0)  # so that scores only rise, and stay above those that follow
    rescored = [
        hit._replace(score=hit.score + _LOGIT_WEIGHT * (logit - lowest))
        for hit, logit in zip(top, logits, strict=True)
    ]
    return chain(sorted(rescored, key=order), hits)
