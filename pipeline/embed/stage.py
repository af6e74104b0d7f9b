"""The steps of embedding. Only `embed` loads numpy and the model."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import apsw

from fieldvault.core.ids import digest
from fieldvault.pipeline.embed.cache import drop_other_models, open_cache
from fieldvault.pipeline.embed.model import identity_of
from fieldvault.pipeline.embed.texts import Group, Text, groups_of
from fieldvault.pipeline.parse.tables import tables_for
from fieldvault.schemas.kinds import OWNER
from fieldvault.schemas.settings import Settings
from fieldvault.serve.search.semantic.models import (
    EmbeddingModel,
    embedding_model,
)

_SPARE_VECTORS = 2_000  # unused ones that are not worth collecting
_TEXTS_PER_COMMIT = 256  # the most that an interruption loses


def pending(db: apsw.Connection, settings: Settings) -> list[Text]:
    """Return the distinct texts that await a vector, backlog aside: commands, then the newest."""
    model = embedding_model(settings)
    held = _held(db, model)
    texts = {
        text.words: text
        for group in _groups(db, settings)
        if held.get(group.number) != group.identity and not group.backlog
        for _, text in group.texts()
    }
    with open_cache(settings.store, model.digest) as cache, cache.reading():
        missing = [text for text in texts.values() if cache.get(text) is None]
    return sorted(missing, key=lambda text: text.command is None)


def backlog(db: apsw.Connection, settings: Settings) -> Iterator[Text]:
    """Yield the texts of old history and conversations that await a vector, the newest first."""
    model = embedding_model(settings)
    held = _held(db, model)
    for group in _groups(db, settings):
        if group.backlog and held.get(group.number) != group.identity:
            with open_cache(settings.store, model.digest) as cache, cache.reading():
                missing = [text for _, text in group.texts() if cache.get(text) is None]
            yield from dict.fromkeys(missing)


def shard(texts: Sequence[Text], index: int, count: int) -> list[Text]:
    """Return one worker's share. It goes by content, so all agree however much is already done."""
    return [text for text in texts if int.from_bytes(text.key) % count == index]


def embed(
    texts: Iterable[Text],
    settings: Settings,
    *,
    seconds: float = math.inf,
    progress: Callable[[int], object] = lambda _: None,
) -> bool:
    """Put the texts' vectors in the cache, and return whether all were done in that time.

    `progress` is told how many more are safely there.
    """
    deadline = time.monotonic() + seconds
    waiting = iter(texts)
    is_late = False
    while batch := [*islice(waiting, _TEXTS_PER_COMMIT)]:
        if is_late:
            return False
        from fieldvault.serve.search.semantic.encoder import document_vectors

        model = embedding_model(settings)
        vectors = document_vectors(
            settings, model, [text.words for text in batch], settings.workers
        )
        with open_cache(settings.store, model.digest) as cache:
            cache.add(zip(batch, (vector.tobytes() for vector in vectors), strict=True))
        progress(len(batch))
        is_late = time.monotonic() > deadline
    return True


class Lacking(NamedTuple):
    """What has no vector yet."""

    texts: list[Text]
    backlog: list[Group]

    @property
    def stated(self) -> dict[str, Any]:
        """What a manifest says of it."""
        keys = sorted(text.key for text in self.texts)
        gaps = digest(*keys, *(group.identity for group in self.backlog))
        counts = {"unembedded": len(keys), "backlog": sum(group.backlog for group in self.backlog)}
        return counts | {"gaps": gaps} if keys or self.backlog else {}


def load(db: apsw.Connection, settings: Settings, model: str) -> Lacking:
    """Make a part's vectors match its rows, as far as the cache has them.

    The backlog is taken up to its first gap, so a long one costs a build next to nothing.
    """
    located = embedding_model(settings)
    held = _held(db, located)
    groups = [*_groups(db, settings)]
    gone = held.keys() - {group.number for group in groups}
    db.executemany("DELETE FROM vectors WHERE document = ?", zip(gone))
    missing: dict[str, Text] = {}
    waiting: list[Group] = []
    with open_cache(settings.store, located.digest) as cache, cache.reading():
        for group in groups:
            if held.get(group.number) == group.identity:
                continue
            if group.backlog and waiting and group.number not in held:
                waiting.append(group)
                continue
            cached = [(owner, text, cache.get(text)) for owner, text in group.texts()]
            lacking = {text.words: text for _, text, vector in cached if not vector}
            if group.backlog and lacking:
                waiting.append(group)
                db.execute("DELETE FROM vectors WHERE document = ?", (group.number,))
                continue
            missing |= lacking
            owners = b"".join(owner for owner, _, vector in cached if vector)
            vectors = b"".join(vector for _, _, vector in cached if vector)
            row = group.number, "incomplete" if lacking else group.identity, owners, vectors
            db.execute("REPLACE INTO vectors VALUES (?, ?, ?, ?)", row)
    db.execute(
        "REPLACE INTO vector_model (rowid, identity, model) VALUES (1, ?, ?)",
        (model, located.digest),
    )
    return Lacking([*missing.values()], waiting)


def collect(db: apsw.Connection, settings: Settings) -> None:
    """Drop the cached vectors that this snapshot does not use, once they are most of the cache."""
    model = embedding_model(settings)
    used = db.execute("SELECT total(length(owners)) FROM vectors").get / OWNER.size
    with open_cache(settings.store, model.digest) as cache:
        if cache.count() <= 2 * used + _SPARE_VECTORS:
            return
        held = _held(db, model)
        groups = (group for group in _groups(db, settings) if group.number in held)
        cache.keep_only(text for group in groups for _, text in group.texts())
    drop_other_models(settings.store, model.digest)


def _held(db: apsw.Connection, model: EmbeddingModel) -> dict[int, str]:
    """Return the identity of each group that has vectors which this model and code would make."""
    reusable = db.execute("SELECT DISTINCT identity FROM vector_model").get == identity_of(model)
    return dict(db.execute("SELECT document, identity FROM vectors")) if reusable else {}


def _groups(db: apsw.Connection, settings: Settings) -> Iterator[Group]:
    return groups_of(db, lru_cache(lambda: tables_for(settings).catalogue))
