"""Text to vector: on onnxruntime, or at the endpoint that the settings name."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fieldvault.core.errors import ModelUnavailable
from fieldvault.schemas.environment import variable
from fieldvault.schemas.settings import Settings
from fieldvault.serve.search.semantic.models import EmbeddingModel
from fieldvault.serve.search.semantic.services import ServiceFailed, post_json
from fieldvault.serve.search.semantic.tokenizer import tokenizer_of

Vector = NDArray[np.int8]
_POOLINGS: dict[str, Callable[[Any], Any]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "max": lambda tokens: tokens.max(axis=0),
    "cls": lambda tokens: tokens[0],
    "last": lambda tokens: tokens[-1],
}
_TEXTS_PER_REQUEST = 32
_BUILD_SECONDS = 300  # a server may first have to load its model
_QUERY_SECONDS = 15


def quantised(vector: NDArray[np.floating]) -> Vector:
    """Cosine ignores length, so each vector can use the whole range and needs no scale."""
    rounded: Vector = np.rint(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8)
    return rounded


class Encoder:
    """A model in this process. Threads may share it, and it runs on the thread that calls it.

    Optimising its graph doubles the time to load it and saves a fifth on each text, so it is only
    `for_many`.
    """

    def __init__(self, model: EmbeddingModel, for_many: bool = False) -> None:
        self._pool = _POOLINGS[model.pooling]
        try:
            tokenizer = tokenizer_of(model)
            self._session = _session(model.graph, for_many)
            self._tokenizer = tokenizer.result()
            self._inputs = [declared.name for declared in self._session.get_inputs()]
            self.encode("")
        except Exception as error:  # neither library has a base class for its errors
            raise ModelUnavailable(f"The model {model.name} cannot be run: {error}") from error

    def encode(self, text: str) -> Vector:
        """Return one text's vector.

        An 8-bit model scales its activations by the whole batch, so a batched text's vector would
        depend on its neighbours, and an incremental build would differ from a full one.
        """
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size, dtype=np.int64)[None],
        }
        output = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        return quantised(self._pool(np.atleast_2d(output)))  # some exports have pooled already


def _session(graph: str, optimised: bool) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4  # failures arrive as exceptions
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


encoder_for = lru_cache(2)(Encoder)


def try_model(settings: Settings, model: EmbeddingModel) -> None:
    """Raise ModelUnavailable unless the model runs now, while keywords can still stand in."""
    if model.endpoint:
        query_vector(settings, model, "?")
    else:
        encoder_for(model)


def document_vectors(
    settings: Settings, model: EmbeddingModel, texts: Sequence[str], workers: int = 1
) -> list[Vector]:
    """Return the vectors of texts that are to be found, or raise ModelUnavailable."""
    texts = [model.document_prefix + text for text in texts]
    if model.endpoint:
        return _from_endpoint(settings, model, texts, _BUILD_SECONDS)
    # Threads, because onnxruntime releases the GIL and they can share one copy of the model.
    with ThreadPoolExecutor(workers) as pool:
        return [*pool.map(encoder_for(model, for_many=True).encode, texts)]


def query_vector(settings: Settings, model: EmbeddingModel, query: str) -> Vector:
    """Return a query's vector, or raise ModelUnavailable."""
    if model.endpoint:
        return _from_endpoint(settings, model, [model.query_prefix + query], _QUERY_SECONDS)[0]
    return _remembered(model, model.query_prefix + query)


@lru_cache(1)
def _remembered(model: EmbeddingModel, text: str) -> Vector:
    """Encode a query once for all the vaults of a federation, and for its next page."""
    return encoder_for(model).encode(text)


def _from_endpoint(
    settings: Settings, model: EmbeddingModel, texts: Sequence[str], timeout: float
) -> list[Vector]:
    """Ask an OpenAI-compatible server. Even a source that opts out is redacted on its way there."""
    from fieldvault.guard.detect import detector_for

    redact = detector_for(settings).redact
    url = f"{model.endpoint.rstrip('/')}/embeddings"
    key = variable("VAULT_EMBEDDING_KEY").strip()
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    rows: list[Any] = []
    try:
        for start in range(0, len(texts), _TEXTS_PER_REQUEST):
            batch = [redact(text) for text in texts[start : start + _TEXTS_PER_REQUEST]]
            reply = post_json(url, headers, {"model": model.name, "input": batch}, timeout=timeout)
            by_place = {item["index"]: item["embedding"] for item in reply["data"]}
            rows += [by_place[place] for place in range(len(batch))]
        matrix = np.array(rows, np.float32)
        if matrix.ndim == 2 and matrix.size and np.isfinite(matrix).all():
            return [*map(quantised, matrix)]
        cause = "its reply holds no vectors"
    except ServiceFailed as failure:
        cause = failure.message
    except (LookupError, TypeError, ValueError):
        cause = "its reply holds no vectors"
    raise ModelUnavailable(
        f"The model {model.name} cannot be used at its endpoint: {cause}.",
        hint="Start that server, or correct embedding.endpoint and embedding.model.",
    )
