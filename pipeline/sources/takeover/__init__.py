"""Taking over a Command Vault database: what cannot be parsed again becomes kept data."""

from collections.abc import Collection, Iterable
from pathlib import Path

from fieldvault.core.durable import write_json
from fieldvault.schemas.legacy import old_database, takeover_record
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import read_json

__all__ = ["old_database", "take_over"]


def take_over(
    settings: Settings, hashes_on_disk: Collection[str], roots: Iterable[str | Path] = ()
) -> dict[str, int]:
    """Once for each database, which is only read. Stopped midway, it starts over harmlessly.

    `hashes_on_disk` and `roots` are the scan's. Returns how much is now kept.
    """
    if (database := old_database(settings)) is None:
        return {}
    from fieldvault.pipeline.sources.history.inheriting import inherit
    from fieldvault.pipeline.sources.kept_documents import keep
    from fieldvault.pipeline.sources.takeover.database import opened
    from fieldvault.pipeline.sources.takeover.documents import documents_to_keep
    from fieldvault.pipeline.sources.takeover.history import totals_of

    with opened(database) as old:
        documents = list(documents_to_keep(old, settings, hashes_on_disk, [*map(Path, roots)]))
        commands = inherit(settings, totals_of(old))
    keep(settings.store, documents)
    record = takeover_record(settings.store)
    write_json(record, [*read_json(record, []), str(database)])
    return {"documents": len(documents), "history": commands}
