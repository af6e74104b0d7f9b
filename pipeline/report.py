"""What a build tells its caller, and the programs that did not run it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from fieldvault.core.durable import write_json
from fieldvault.core.errors import CandidateRejected, VaultError
from fieldvault.pipeline.sources import omissions
from fieldvault.pipeline.sources.files import Skipped
from fieldvault.pipeline.sources.inputs import Input, Scan
from fieldvault.schemas.store import Store
from fieldvault.serve.failures import explain


class Outcome(NamedTuple):
    """The snapshot that a build ended with."""

    snapshot: str
    manifest: dict[str, Any]
    added: dict[str, int] | None = None  # rows, by table; None if nothing had to be built

    @property
    def is_new(self) -> bool:
        return self.added is not None


class BuildResult(NamedTuple):
    snapshot: str
    manifest: dict[str, Any]
    promoted: bool  # by this build
    held: bool  # nothing was built, because a rollback holds
    report: dict[str, Any]

    @property
    def revision(self) -> str:
        return str(self.manifest["revision"])

    @property
    def identification(self) -> dict[str, Any]:
        return {key: self.report[key] for key in ("snapshot", "revision", "model", "promoted")}


def result_of(
    outcome: Outcome,
    found: Scan | None = None,
    inputs: Sequence[Input] = (),
    *,
    promoted: bool = False,
    held: bool = False,
    taken_over: dict[str, Any] | None = None,
) -> BuildResult:
    added = outcome.added or {}
    problems = outcome.manifest["problems"]
    roots = {item.identity: item.source for item in inputs} if problems else {}
    skipped = [*found.skipped] if found else []
    warnings = []
    for problem in problems:
        file = os.path.join(roots.get(problem["identity"], ""), problem["path"])
        if problem["skipped"]:
            skipped.append(Skipped(file, problem["reason"]))
        else:
            warnings.append(f"{file}: {problem['reason']}")
    if found:
        warnings[:0] = omissions.without_documents(found, {item.path for item in skipped})
    skipped = [Skipped(_as_text(path), _as_text(why), is_error) for path, why, is_error in skipped]
    report = {
        "files_processed": added.get("documents", 0),
        "commands_extracted": added.get("commands", 0),
        "scripts_extracted": added.get("scripts", 0),
        "chunks_extracted": added.get("chunks", 0),
        "errors": [f"{item.path}: {item.reason}" for item in skipped if item.is_error],
        "duration_seconds": 0.0,
        "warnings": warnings,
        "skipped": [{"path": item.path, "reason": item.reason} for item in skipped],
        "passed_over": omissions.counts(found) if found else [],
        "notices": [" ".join(one).strip() for one in omissions.remarks(found)] if found else [],
        "unavailable": sum(item.held_in == "kept" or not item.source for item in inputs),
        "totals": outcome.manifest["counts"],
        "snapshot": outcome.snapshot,
        "revision": outcome.manifest["revision"],
        "model": outcome.manifest["model"],
        "built": outcome.is_new,
        "promoted": promoted,
        **({"taken_over": taken_over} if taken_over else {}),
    }
    return BuildResult(outcome.snapshot, outcome.manifest, promoted, held, report)


def failure_file(store: Store) -> Path:
    """Return the file that says why the last build failed. It is absent if that went well."""
    return store.state / "last-failure.json"


def note_failure(store: Store, error: Exception) -> None:
    with suppress(OSError, VaultError):  # on a full disk, the build's own error says more
        is_rejection = isinstance(error, CandidateRejected)
        noted = {
            "message": error.message if isinstance(error, VaultError) else explain(error),
            "hint": error.hint if isinstance(error, VaultError) else None,
            "rejected": store.rejected_names()[-1] if is_rejection else None,
            "serving": store.current(),
        }
        write_json(failure_file(store), noted)


def _as_text(name: str) -> str:
    """Escape the bytes of a file's name that are no text, which JSON cannot carry."""
    return os.fsencode(name).decode(errors="backslashreplace")
