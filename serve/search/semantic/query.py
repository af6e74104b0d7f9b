"""From a query to its similarities. Light to import: numpy loads only if there are vectors."""

from typing import TYPE_CHECKING

from fieldvault.schemas.settings import Settings
from fieldvault.serve.search.semantic.models import (
    EmbeddingModel,
    ModelUnavailable,
    embedding_model,
)
from fieldvault.serve.snapshot import Snapshot

if TYPE_CHECKING:
    from fieldvault.serve.search.semantic.index import Similarities

_located: dict[tuple[str, str], EmbeddingModel] = {}  # by the setting and the model's digest


def _embedded_with(snapshot: Snapshot) -> str | None:
    if not snapshot.db.table_exists("main", "vector_model"):
        return None
    digest: str | None = snapshot.db.execute("SELECT model FROM vector_model").get
    return digest


def model_for(settings: Settings, snapshot: Snapshot, *, download: bool = False) -> EmbeddingModel:
    """The model that made the snapshot's vectors, ready to run, or ModelUnavailable."""
    digest = snapshot.derived(_embedded_with)
    if digest is None:
        raise ModelUnavailable("The snapshot has no vectors.", "`vault index` embeds it.")
    name = settings.values["embedding.model"]
    model = _located.get((name, digest)) or embedding_model(settings, download=download)
    if model.digest != digest:
        raise ModelUnavailable(
            f"The snapshot was embedded with another model than {name}.",
            "`vault index` embeds it again.",
        )
    from fieldvault.serve.search.semantic.encoder import encoder_for

    encoder_for(model)
    _located[name, digest] = model
    return model


def similarities(
    model: EmbeddingModel, snapshot: Snapshot, query: str, hypothetical: str = ""
) -> "Similarities":
    from fieldvault.serve.search.semantic.encoder import query_vector
    from fieldvault.serve.search.semantic.index import Similarities

    return Similarities(snapshot, query_vector(model, f"{query}\n\n{hypothetical}".strip()))
