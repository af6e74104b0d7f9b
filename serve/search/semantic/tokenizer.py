"""A model's tokenizer. It is apart from the encoder so that it can load while numpy does."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache

from tokenizers import CompiledTokenizer, Tokenizer, Truncation

from fieldvault.serve.search.semantic.models import EmbeddingModel

MAX_TOKENS = 256


def load_tokenizer(file: str, max_tokens: int) -> CompiledTokenizer:
    tokenizer = Tokenizer.from_file(file)
    tokenizer.padding = None
    tokenizer.truncation = Truncation(max_length=max_tokens)
    return tokenizer.compile()


@lru_cache(1)
def tokenizer_of(model: EmbeddingModel) -> Future[CompiledTokenizer]:
    """Start loading a model's tokenizer on a thread, which releases the GIL meanwhile."""
    pool = ThreadPoolExecutor(1)
    loading = pool.submit(load_tokenizer, model.tokenizer, MAX_TOKENS)
    pool.shutdown(wait=False)
    return loading
