"""The steps of embedding. Only `fetch_model` and `embed` load numpy and the model."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import apsw

from fieldvault.core.durable import write_json
from fieldvault.core.ids import digest
from fieldvault.pipeline.dag.recipe import table_files
from fieldvault.pipeline.embed.cache import open_cache
from fieldvault.pipeline.embed.texts import Group, Text, groups_without_vectors
from fieldvault.schemas.kinds import OWNER
from fieldvault.schemas.settings import Settings
from fieldvault.serve.search.semantic.models import (
    EmbeddingModel,
    ModelUnavailable,
    embedding_model,
    model_note,
    noted_model,
)

FEW = 100  # texts that take about a second: not worth promoting a keyword snapshot first
_TEXTS_PER_COMMIT = 256  # the most that an interruption loses


def model_identity(settings: Settings) -> str | None:
    """What the model adds to a revision. None unless it is here and `fetch_model` saw it run."""
    noted = noted_model(settings.store)
    with suppress(ModelUnavailable):
        if noted and embedding_model(settings).digest == noted.digest:
            return _identity(noted)
    return None


def fetch_model(settings: Settings) -> str:
    """Download the model if need be, try it, and return its identity; or raise ModelUnavailable."""
    model = embedding_model(settings, download=True)
    from fieldvault.serve.search.semantic.encoder import encoder_for

    encoder_for(model)
    write_json(model_note(settings.store), model._asdict())
    return _identity(model)


def _identity(model: EmbeddingModel) -> str:
    return digest(model.digest, _input_digest())


@lru_cache
def _input_digest() -> str:
    """Of the files that decide what the model reads. Their text, since line ends may vary."""
    files = map(Path(__file__).with_name, ("texts.py", "model_input.py"))
    return digest(*(file.read_text(encoding="utf-8") for file in files))


def pending(db: apsw.Connection, settings: Settings) -> list[Text]:
    """The distinct texts of this snapshot or candidate that have never been embedded."""
    model = embedding_model(settings)
    texts = {text.words: text for group in _groups(db, settings, model) for _, text in group.texts}
    with open_cache(settings.store, model.digest) as cache, cache.reading():
        return [text for text in texts.values() if cache.get(text) is None]


def shard(texts: Sequence[Text], index: int, count: int) -> list[Text]:
    """By content, so that workers agree on their shares however much is already done."""
    return [text for text in texts if int.from_bytes(text.key) % count == index]


def embed(
    texts: Sequence[Text],
    settings: Settings,
    *,
    workers: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> None:
    """Put the texts' vectors in the cache. `progress` is told how many more are safely there."""
    if not texts:
        return
    from concurrent.futures import ThreadPoolExecutor

    from fieldvault.serve.search.semantic.encoder import encoder_for

    model = embedding_model(settings)
    encoder = encoder_for(model)
    # Threads, because onnxruntime releases the GIL and they can share one copy of the model.
    with (
        ThreadPoolExecutor(workers or settings.values["index.workers"] or _cores()) as pool,
        open_cache(settings.store, model.digest) as cache,
    ):
        for start in range(0, len(texts), _TEXTS_PER_COMMIT):
            batch = texts[start : start + _TEXTS_PER_COMMIT]
            vectors = pool.map(encoder.encode, [text.words for text in batch])
            cache.add(zip(batch, (vector.tobytes() for vector in vectors), strict=True))
            if progress:
                progress(len(batch))


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def load(db: apsw.Connection, settings: Settings, model: str) -> int:
    """Make a part's vectors match its rows, as far as the cache has them, and count them."""
    located = embedding_model(settings)
    db.execute(
        "DELETE FROM vectors WHERE document > 0 AND document NOT IN (SELECT row FROM documents)"
    )
    with open_cache(settings.store, located.digest) as cache, cache.reading():
        for document, identity, texts in _groups(db, settings, located):
            found = [(owner, vector) for owner, text in texts if (vector := cache.get(text))]
            identity = identity if len(found) == len(texts) else "incomplete"
            owners, vectors = (b"".join(pair[side] for pair in found) for side in (0, 1))
            db.execute(
                "REPLACE INTO vectors VALUES (?, ?, ?, ?)", (document, identity, owners, vectors)
            )
    db.execute("DELETE FROM vectors WHERE document < 0 AND NOT length(owners)")  # another part's
    db.execute(
        "REPLACE INTO vector_model (rowid, identity, model) VALUES (1, ?, ?)",
        (model, located.digest),
    )
    return int(db.execute("SELECT total(length(owners)) FROM vectors").get) // OWNER.size


def _groups(db: apsw.Connection, settings: Settings, model: EmbeddingModel) -> Iterator[Group]:
    reusable = db.execute("SELECT identity FROM vector_model").get == _identity(model)
    embedded = dict(db.execute("SELECT document, identity FROM vectors")) if reusable else {}
    from fieldvault.pipeline.parse.tables import load_tables

    catalogue = lru_cache(lambda: load_tables(table_files(settings)).catalogue)
    return groups_without_vectors(db, embedded, catalogue)
