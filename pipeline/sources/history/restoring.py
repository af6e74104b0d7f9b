"""Making kept history from a snapshot: when it is lost, or when a snapshot is imported."""

from collections.abc import Mapping
from typing import Any

from fieldvault.pipeline.sources.history import kept
from fieldvault.pipeline.sources.history.kept import File
from fieldvault.pipeline.sources.history.totals import Total, keep_totals
from fieldvault.schemas.history import SELECT_RUNS, Run
from fieldvault.schemas.settings import Settings
from fieldvault.serve.snapshot import Snapshot

_RUNS = f"{SELECT_RUNS} ORDER BY file, r.position, time, id"
_TOTALS = "SELECT source, shell, text, occurrences, first_seen, last_seen FROM history ORDER BY id"


def keep_snapshot(settings: Settings, snapshot: Snapshot, paths: Mapping[str, str]) -> None:
    """Fill empty kept history from a snapshot. Builds follow the files whose paths are given."""
    db: Any = snapshot.db
    with kept.opened(settings) as history:
        if snapshot.manifest["format"] == 1:  # it has no runs
            totals = (Total(paths.get(name, name), *rest) for name, *rest in db.execute(_TOTALS))
            keep_totals(history, totals)
        else:
            files = db.execute("SELECT number, name, shell, reading FROM history_files")
            for number, name, shell, reading in files:
                file = File(number, paths.get(name, name), name, shell)
                history.save(file.with_reading(reading) if name in paths else file)
            history.add(Run(*run) for run in db.execute(_RUNS))
            for rules in ("rules", "built-in rules"):  # it may have been redacted by others
                history.note(rules, "")
            history.apply_rules()
        for file in history.files():
            if file.path in paths.values():
                history.save(file._replace(stamp=""))
