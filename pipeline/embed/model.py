"""The embedding model, as a build sees it: which it is, and getting it."""

import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from fieldvault.core.durable import write_json
from fieldvault.core.errors import ModelUnavailable, VaultError
from fieldvault.core.ids import digest
from fieldvault.core.terminal import notify
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import read_json
from fieldvault.serve.search.semantic.models import (
    EmbeddingModel,
    embedding_model,
    model_note,
    noted_model,
)

FEW = 100  # texts that take about a second: not worth promoting a keyword snapshot first
FAILED_FETCH = "failed-fetch.json"
_RETRY_SECONDS = 3600


def model_identity(settings: Settings) -> str | None:
    """Return what the model adds to a revision, or None until `fetch_model` has seen it run."""
    noted = noted_model(settings.store)
    with suppress(ModelUnavailable):
        if noted and embedding_model(settings).digest == noted.digest:
            return identity_of(noted)
    return None


def fetch_model(settings: Settings) -> str:
    """Download the model if need be, try it, and return its identity; or raise ModelUnavailable."""
    model = embedding_model(settings, download=True)
    from fieldvault.serve.search.semantic.encoder import try_model

    try_model(settings, model)
    write_json(model_note(settings.store), model._asdict())
    return identity_of(model)


def identity_of(model: EmbeddingModel) -> str:
    return digest(model.digest, _input_digest())


@lru_cache
def _input_digest() -> str:
    """Digest the files that decide what the model reads: as text, since line ends may vary."""
    files = map(Path(__file__).with_name, ("texts.py", "model_input.py"))
    return digest(*(file.read_text(encoding="utf-8") for file in files))


def model_at_hand(settings: Settings) -> bool:
    """Fetch the model if need be. A failure is reported once, and retried quietly after an hour."""
    if model_identity(settings):
        return True
    note = settings.store.state / FAILED_FETCH
    model = settings.values["embedding.model"]
    failed_at = read_json(note, {}).get(model)
    if failed_at and time.time() - failed_at < _RETRY_SECONDS:
        return False
    try:
        fetch_model(settings)
    except VaultError as error:
        if not failed_at:
            notify(f"{error.message} Keyword search works; `vault index --embed` tries again.")
        write_json(note, {model: time.time()})
        return False
    note.unlink(missing_ok=True)
    return True
