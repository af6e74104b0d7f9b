"""Writing the vectors of a candidate's parts, from the cache."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import apsw

from fieldvault.core.durable import write_json
from fieldvault.core.errors import ModelUnavailable
from fieldvault.pipeline.dag.plan import Plan, keys_file
from fieldvault.pipeline.embed import stage
from fieldvault.pipeline.load.parts import changed_copy
from fieldvault.schemas.parts import attach_empty_tables, sql
from fieldvault.schemas.store import part_file, vectors_of
from fieldvault.serve.snapshot import attach, read_only_uri


def load_vectors(plan: Plan, loaded: dict[str, Path], folder: Path) -> dict[str, dict[str, Any]]:
    """Write a file of vectors for each part that needs a new one, and return what each lacks.

    Return nothing if the candidate is to be a keyword snapshot. `loaded` has the changed parts.
    """
    written, count = {}, 0
    for part in plan.target.digests:
        if (name := vectors_of(part)) in plan.linked:
            continue
        # A vector names its row, and a part that was made anew has other rows.
        keeps_rows = part in plan.linked or keys_file(folder, part).exists()
        base = plan.base(name) if keeps_rows else None
        with changed_copy(base, part_file(folder, name)) as db:
            if not base:
                db.execute(sql("vectors.sql"))
            attach(db, {part: read_only_uri(loaded.get(part) or plan.base(part) or folder)})
            attach_empty_tables(db)
            with db:
                lacking = _fill(plan, db)
            if not (plan.keeps_vectors or _is_quick(plan, lacking)):
                return {}
            written[name] = lacking.stated
            count += db.execute("SELECT total(length(owners)) FROM vectors").get
        if base:
            write_json(keys_file(folder, name), {})
    has_none = not count and len(written) == len(plan.target.digests) and any(written.values())
    return {} if has_none else written


def _fill(plan: Plan, db: apsw.Connection) -> stage.Lacking:
    """Load what the cache has, and embed the rest if the user can wait for it."""
    model = str(plan.target.model)
    lacking = stage.load(db, plan.settings, model)
    if not (lacking.texts and _is_quick(plan, lacking)):
        return lacking
    with suppress(ModelUnavailable):  # an endpoint that is down must not hold up an edit
        stage.embed(lacking.texts, plan.settings)
    return stage.load(db, plan.settings, model)


def _is_quick(plan: Plan, lacking: stage.Lacking) -> bool:
    return plan.embed_at_most is None or len(lacking.texts) <= plan.embed_at_most
