"""The four tools that change the store. Each loads the pipeline only when it is called."""

import os
from typing import Any

from fieldvault.core.errors import BadInput
from fieldvault.schemas.tools.admin import CLEAR_HISTORY, ENRICH, INDEX_HISTORY, INDEX_WRITEUPS
from fieldvault.serve.snapshot.reader import Vault
from fieldvault.serve.tools.operation import Operation


def index_writeups(
    vault: Vault, *, directories: list[str] | None, force_rebuild: bool, writeup_type: str | None
) -> dict[str, Any]:
    from fieldvault.pipeline.build import build
    from fieldvault.pipeline.sources.history.indexing import has_vectors
    from fieldvault.pipeline.sources.roots import effective_sources, folders_of_type

    settings = vault.settings
    folders = directories or folders_of_type(writeup_type)
    # An assistant would not notice a skipped root. One that was indexed before is kept instead.
    known = {source.path for source in settings.store.sources()}
    for source in effective_sources(settings, folders):
        if source.path not in known and not os.path.isdir(source.path):
            raise BadInput(f"{source.origin} names {source.path}, which is not a folder.")
    return build(
        settings, folders=folders, rebuild=force_rebuild, embed=has_vectors(settings)
    ).report


def index_history(vault: Vault, *, path: str, since: str | None) -> dict[str, Any]:
    from fieldvault.pipeline.sources.history import indexing

    return indexing.index_history(vault.settings, path, since)


def clear_history(
    vault: Vault, *, confirm: bool, before: str | None, source_file: str | None
) -> dict[str, Any]:
    if not confirm:
        raise BadInput("Nothing was cleared.", hint="Set `confirm` once the user has agreed.")
    from fieldvault.pipeline.sources.history import forgetting

    return forgetting.clear_history(vault.settings, before, source_file)


def enrich(vault: Vault) -> dict[str, Any]:
    from fieldvault.pipeline.store import maintenance

    return maintenance.enrich(vault.settings)


OPERATIONS = (
    Operation(INDEX_WRITEUPS, index_writeups),
    Operation(INDEX_HISTORY, index_history),
    Operation(CLEAR_HISTORY, clear_history),
    Operation(ENRICH, enrich),
)
