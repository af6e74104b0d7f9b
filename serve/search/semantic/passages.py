"""Passages by cosine alone, as the notes tools report them."""

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from fieldvault.schemas.vectors import NO_CHUNK
from fieldvault.serve.search.semantic.hyde import Hypothesis, hypothesise
from fieldvault.serve.search.semantic.query import model_for, similarities
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault

if TYPE_CHECKING:
    from fieldvault.serve.search.semantic.index import Neighbour

_FIRST_BATCH = 64


class PassageHit(NamedTuple):
    chunk: int  # row
    document: int  # row
    similarity: float


class Similar(NamedTuple):
    hits: Iterator[PassageHit]  # best first
    notice: str | None  # why HyDE was skipped


def similar_passages(
    vault: Vault,
    snapshot: Snapshot,
    query: str,
    *,
    documents: Collection[int] | None = None,
    hyde: bool = False,
) -> Similar:
    """A passage is as near as its prose or the nearest code in it. Raises ModelUnavailable."""
    model = model_for(vault.settings, snapshot)
    hypothesis = hypothesise(vault.settings, query) if hyde else Hypothesis("")
    near = similarities(model, snapshot, query, hypothesis.text)
    if documents is not None:
        near.keep_documents(documents)
    neighbours = (neighbour for batch in near.nearest(_FIRST_BATCH) for neighbour in batch)
    return Similar(_each_passage_once(snapshot, neighbours), hypothesis.notice)


def _each_passage_once(
    snapshot: Snapshot, neighbours: Iterable["Neighbour"]
) -> Iterator[PassageHit]:
    def public_id(hit: PassageHit) -> int:
        return int(snapshot.db.execute("SELECT id FROM chunks WHERE row = ?", (hit.chunk,)).get)

    seen = {NO_CHUNK}
    for cosine, tied in groupby(neighbours, lambda neighbour: neighbour.cosine):
        hits = {PassageHit(n.chunk, n.document, cosine) for n in tied if n.chunk not in seen}
        seen.update(hit.chunk for hit in hits)
        yield from sorted(hits, key=public_id)
