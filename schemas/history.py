"""What readers and writers of shell history agree on: dates, and where its files were."""

import re
from datetime import UTC, datetime
from pathlib import Path

from fieldvault.core.errors import BadInput
from fieldvault.schemas.store import Store


def file_paths(store: Store) -> Path:
    """JSON: the path of each history file, by the name that it has in a snapshot."""
    return store.state / "history-files.json"


def epoch_of(written: str | None, argument: str) -> int | None:
    """An ISO 8601 date or time, in UTC unless it names a zone."""
    if written is None:
        return None
    text = written.strip().upper()
    try:
        # Python takes `1700000000` for a date too, so the dashes are required.
        if re.match(r"\d{4}-\d\d-\d\d|\d{8}(T|$)", text):
            moment = datetime.fromisoformat(text)
            return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    except (ValueError, OverflowError):
        pass
    raise BadInput(
        f"`{argument}` is not a date: {written[:100]!r}.",
        hint="Write it as 2025-01-31 or 2025-01-31T18:00:00+01:00. Nothing was changed.",
    )


def iso_of(epoch: int | None) -> str | None:
    return None if epoch is None else datetime.fromtimestamp(epoch, UTC).isoformat()
