"""A BERT cross-encoder, run in numpy from its safetensors file, so that it needs no PyTorch."""

import json
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from fieldvault.core.errors import ModelUnavailable
from fieldvault.schemas.settings import Settings
from fieldvault.serve.search.semantic.hub import model_files
from fieldvault.serve.search.semantic.tokenizer import load_tokenizer

MAX_TOKENS = 384
_FILES = (["config.json"], ["tokenizer.json"], ["model.safetensors"])
Matrix = NDArray[np.float32]


class CrossEncoder:
    def __init__(self, config: Path, tokenizer: Path, weights: Path) -> None:
        self._config = json.loads(config.read_bytes())
        self._tokenizer = load_tokenizer(str(tokenizer), MAX_TOKENS)
        self._weights: dict[str, Matrix] = load_file(weights)

    def logit(self, query: str, text: str) -> float:
        """Above 0 if the model thinks that `text` answers `query`."""
        encoding = self._tokenizer.encode((query, text))
        tables = {"word": encoding.ids, "token_type": encoding.type_ids}
        tables["position"] = [*range(len(encoding))]
        hidden = np.sum(
            [self._weights[f"bert.embeddings.{n}_embeddings.weight"][i] for n, i in tables.items()],
            axis=0,
        )
        hidden = self._normalised("bert.embeddings", hidden)
        layers = self._config["num_hidden_layers"]
        for number in range(layers):
            # The classifier reads only the first token, so the last layer computes no other.
            wanted = hidden[:1] if number == layers - 1 else hidden
            hidden = self._layer(f"bert.encoder.layer.{number}", wanted, hidden)
        pooled = np.tanh(self._linear("bert.pooler.dense", hidden))
        return float(self._linear("classifier", pooled).item())

    def _layer(self, name: str, wanted: Matrix, tokens: Matrix) -> Matrix:
        def by_head(part: str, rows: Matrix) -> Matrix:
            projected = self._linear(f"{name}.attention.self.{part}", rows)
            heads = self._config["num_attention_heads"]
            return projected.reshape(len(rows), heads, -1).swapaxes(0, 1)

        query = by_head("query", wanted)
        scores = query * query.shape[-1] ** -0.5 @ by_head("key", tokens).swapaxes(1, 2)
        scores = np.exp(scores - scores.max(-1, keepdims=True))
        attended = scores @ by_head("value", tokens) / scores.sum(-1, keepdims=True)
        joined = attended.swapaxes(0, 1).reshape(wanted.shape)
        hidden = self._added(f"{name}.attention.output", joined, wanted)
        inner = self._linear(f"{name}.intermediate.dense", hidden)
        gelu = 0.5 * inner * (1 + np.tanh(0.7978846 * inner * (1 + 0.044715 * inner * inner)))
        return self._added(f"{name}.output", gelu, hidden)

    def _added(self, name: str, rows: Matrix, residual: Matrix) -> Matrix:
        return self._normalised(name, self._linear(f"{name}.dense", rows) + residual)

    def _linear(self, name: str, rows: Matrix) -> Matrix:
        return rows @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normalised(self, name: str, rows: Matrix) -> Matrix:
        spread = np.sqrt(rows.var(-1, keepdims=True) + self._config["layer_norm_eps"])
        standard: Matrix = (rows - rows.mean(-1, keepdims=True)) / spread
        weight, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return standard * weight + bias


def cross_encoder(settings: Settings) -> CrossEncoder:
    """Return the reranker, downloading it if need be: reranking is only ever asked for by name."""
    name = settings.values["embedding.reranker"]
    return _loaded(name, *model_files(settings, name, _FILES, download=True))


@lru_cache(1)
def _loaded(name: str, *files: Path) -> CrossEncoder:
    try:
        model = CrossEncoder(*files)
        model.logit("", "")
    except Exception as error:  # three readers' own errors, or a model of another shape
        raise ModelUnavailable(f"{name} is not a BERT cross-encoder: {error!r}.") from error
    return model
