"""From a query to its similarities. Light to import: numpy loads only if there are vectors."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from fieldvault.core.errors import ModelUnavailable
from fieldvault.core.startup import CollectorPaused, without_blas_threads
from fieldvault.schemas.kinds import NO_CHUNK
from fieldvault.schemas.settings import Settings
from fieldvault.serve.search.scope import Scope
from fieldvault.serve.search.semantic.hyde import Hypothesis, hypothesise
from fieldvault.serve.search.semantic.models import EmbeddingModel, embedding_model
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault

if TYPE_CHECKING:
    from fieldvault.serve.search.semantic.index import Neighbour, Similarities

_FIRST_BATCH = 64
_located: dict[tuple[object, ...], EmbeddingModel] = {}  # by the model's digest and settings


def _embedded_with(snapshot: Snapshot) -> str | None:
    digest: str | None = snapshot.db.execute("SELECT model FROM vector_model").get
    return digest


def model_for(settings: Settings, snapshot: Snapshot, *, download: bool = False) -> EmbeddingModel:
    """The model that made the snapshot's vectors, ready to run, or ModelUnavailable."""
    digest = snapshot.derived(_embedded_with)
    if digest is None:
        raise ModelUnavailable("The snapshot has no vectors.", "`vault index` embeds it.")
    name = settings.values["embedding.model"]
    key = (digest, *(value for key, value in settings.values.items() if "embedding." in key))
    model = _located.get(key) or embedding_model(settings, download=download)
    if model.digest != digest:
        raise ModelUnavailable(
            f"The snapshot was embedded with another model than {name}.",
            "`vault index` embeds it again.",
        )
    _load(settings, model, snapshot)
    _located[key] = model
    return model


def _load(settings: Settings, model: EmbeddingModel, snapshot: Snapshot) -> None:
    """Load the tokenizer, the model and the vectors side by side: a lone search waits for all."""
    from concurrent.futures import ThreadPoolExecutor

    from fieldvault.serve.search.semantic.tokenizer import tokenizer_of

    without_blas_threads()
    if not model.endpoint:
        tokenizer_of(model)
    with CollectorPaused():
        from fieldvault.serve.search.semantic.encoder import try_model
        from fieldvault.serve.search.semantic.index import index_of

        with ThreadPoolExecutor(1) as beside:
            vectors = beside.submit(index_of, snapshot)
            try_model(settings, model)
    vectors.result()


def similarities(
    settings: Settings,
    model: EmbeddingModel,
    snapshot: Snapshot,
    query: str,
    hypothetical: str = "",
) -> "Similarities":
    from fieldvault.serve.search.semantic.encoder import query_vector
    from fieldvault.serve.search.semantic.index import Similarities

    return Similarities(
        snapshot, query_vector(settings, model, f"{query}\n\n{hypothetical}".strip())
    )


class PassageHit(NamedTuple):
    chunk: int  # row
    document: int  # row
    similarity: float


class Similar(NamedTuple):
    hits: Iterator[PassageHit]  # best first
    notice: str | None  # why HyDE was skipped


def similar_passages(
    vault: Vault, snapshot: Snapshot, query: str, *, scope: Scope, hyde: bool = False
) -> Similar:
    """Rank passages by the cosine of their prose or their code. Raises ModelUnavailable."""
    model = model_for(vault.settings, snapshot)
    hypothesis = hypothesise(vault.settings, query) if hyde else Hypothesis("")
    near = similarities(vault.settings, model, snapshot, query, hypothesis.text)
    near.restrict(snapshot, scope)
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
