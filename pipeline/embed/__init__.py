"""The embedding stage: what is `pending`, `embed` it into the cache, `load` it into a candidate."""

from fieldvault.pipeline.embed.cache import forget
from fieldvault.pipeline.embed.stage import (
    FEW,
    backlog,
    collect,
    embed,
    fetch_model,
    load,
    model_identity,
    pending,
    shard,
)
from fieldvault.pipeline.embed.texts import Text

__all__ = [
    "FEW",
    "Text",
    "backlog",
    "collect",
    "embed",
    "fetch_model",
    "forget",
    "load",
    "model_identity",
    "pending",
    "shard",
]
