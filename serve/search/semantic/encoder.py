"""Text to vector, on onnxruntime."""

from functools import lru_cache

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import CompiledTokenizer, Tokenizer, Truncation

from fieldvault.serve.search.semantic.models import EmbeddingModel, ModelUnavailable

MAX_TOKENS = 256
Vector = NDArray[np.int8]


def load_tokenizer(file: str, max_tokens: int) -> CompiledTokenizer:
    tokenizer = Tokenizer.from_file(file)
    tokenizer.padding = None
    tokenizer.truncation = Truncation(max_length=max_tokens)
    return tokenizer.compile()


def quantised(vector: NDArray[np.floating]) -> Vector:
    """Cosine ignores length, so each vector can use the whole range and needs no scale."""
    rounded: Vector = np.rint(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8)
    return rounded


class Encoder:
    """Safe to share between threads, and runs on the thread that calls it."""

    def __init__(self, model: EmbeddingModel) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4  # failures arrive as exceptions
        try:
            self._tokenizer = load_tokenizer(model.tokenizer, MAX_TOKENS)
            self._session = onnxruntime.InferenceSession(
                model.graph, options, providers=["CPUExecutionProvider"]
            )
            self._inputs = [declared.name for declared in self._session.get_inputs()]
            self.encode("")
        except Exception as error:  # neither library has a base class for its errors
            raise ModelUnavailable(f"The model {model.name} cannot be run: {error}") from error

    def encode(self, text: str) -> Vector:
        """One text at a time, never a batch.

        An 8-bit model scales its activations by the whole batch, so a batched text's vector would
        depend on its neighbours, and an incremental build would differ from a full one.
        """
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        output = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        return quantised(np.atleast_2d(output).mean(axis=0))  # some exports have pooled already


@lru_cache(1)
def encoder_for(model: EmbeddingModel) -> Encoder:
    return Encoder(model)


@lru_cache(1)
def query_vector(model: EmbeddingModel, text: str) -> Vector:
    """Remembered for the next vault of a federation, and for the next page."""
    return encoder_for(model).encode(text)
