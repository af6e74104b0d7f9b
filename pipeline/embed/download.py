"""Getting the embedding model, without nagging or stalling a machine that cannot have it."""

import time

from fieldvault.core.durable import write_json
from fieldvault.core.errors import VaultError
from fieldvault.core.terminal import notify
from fieldvault.pipeline import embed
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import read_json

FAILED_FETCH = "failed-fetch.json"
_RETRY_SECONDS = 3600


def model_at_hand(settings: Settings) -> bool:
    """A failed download is reported once, and tried again quietly after an hour."""
    if embed.model_identity(settings):
        return True
    note = settings.store.state / FAILED_FETCH
    model = settings.values["embedding.model"]
    failed_at = read_json(note, {}).get(model)
    if failed_at and time.time() - failed_at < _RETRY_SECONDS:
        return False
    try:
        embed.fetch_model(settings)
    except VaultError as error:
        if not failed_at:
            notify(f"{error.message} Keyword search works; `vault index --embed` tries again.")
        write_json(note, {model: time.time()})
        return False
    note.unlink(missing_ok=True)
    return True
