"""A second opinion on the top hits, from a model that reads the query and the text together."""

from collections.abc import Iterator
from itertools import chain, islice

from fieldvault.schemas.settings import Settings
from fieldvault.serve.search.hybrid.coverage import CORPORA
from fieldvault.serve.search.hybrid.fusion import Hit, order

DEPTH = 10
# Added to the first score, not put in its place: alone, the model does worse than the fusion.
_LOGIT_WEIGHT = 0.02


def reranked(settings: Settings, query: str, hits: Iterator[Hit]) -> Iterator[Hit]:
    """Raises ModelUnavailable before it takes anything from `hits`."""
    from fieldvault.serve.search.semantic.cross_encoder import cross_encoder

    model = cross_encoder(settings)
    top = list(islice(hits, DEPTH))
    logits = [model.logit(query, CORPORA[h.kind].read(h.search.snapshot, h.row)) for h in top]
    lowest = min(logits, default=0)  # so that scores only rise, and stay above those that follow
    rescored = [
        hit._replace(score=hit.score + _LOGIT_WEIGHT * (logit - lowest))
        for hit, logit in zip(top, logits, strict=True)
    ]
    return chain(sorted(rescored, key=order), hits)
