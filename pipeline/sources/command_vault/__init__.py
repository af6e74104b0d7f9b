"""Importing a Command Vault database: what cannot be parsed again becomes kept data."""

from collections.abc import Collection, Iterable
from pathlib import Path

from fieldvault.core.durable import write_json
from fieldvault.schemas.legacy import imported_databases
from fieldvault.schemas.settings import Settings
from fieldvault.schemas.store import read_json


def import_database(
    settings: Settings, database: Path, hashes_on_disk: Collection[str], roots: Iterable[str]
) -> dict[str, int]:
    """Keep the database's history and the writeups that the scan did not find, and count them.

    Each database is imported once, and only read. An import that is stopped starts over harmlessly.
    """
    from fieldvault.pipeline.sources.command_vault.database import history_totals, opened
    from fieldvault.pipeline.sources.command_vault.documents import documents_to_keep
    from fieldvault.pipeline.sources.history import kept
    from fieldvault.pipeline.sources.history.totals import keep_totals
    from fieldvault.pipeline.sources.kept_documents import keep

    with opened(database) as old:
        documents = list(documents_to_keep(old, settings, hashes_on_disk, [*map(Path, roots)]))
        commands = 0
        if totals := [*history_totals(old)]:
            with kept.opened(settings) as history:
                commands = keep_totals(history, totals)
    keep(settings.store, documents)
    record = imported_databases(settings.store)
    write_json(record, [*read_json(record, []), str(database)])
    return {"documents": len(documents), "history": commands}
