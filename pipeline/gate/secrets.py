"""Can the detector find a secret in what the candidate would serve?"""

import json
from collections.abc import Iterator
from hashlib import sha256
from itertools import islice

from fieldvault.guard.detect import Detector, detector_for
from fieldvault.pipeline.dag.plan import Plan
from fieldvault.pipeline.gate.check import Trial, Verdict
from fieldvault.schemas.store import DATABASE, read_json

CLEAN_TEXTS = "clean-texts.json"
_NAMED = 5
_HISTORY_BATCH = 20_000


def check(trial: Trial) -> Verdict:
    detector = detector_for(trial.plan.settings)
    clean = set(read_json(trial.candidate.folder / CLEAN_TEXTS, []))
    leaks = [*islice(_document_leaks(trial, detector, clean), _NAMED)]
    leaks += islice(_history_leaks(trial, detector, clean), _NAMED)
    if leaks:
        return Verdict(
            False,
            f"Secrets survived redaction: {'; '.join(leaks)}.",
            "Remove them from the source, or list harmless ones in redaction.exceptions.",
        )
    return Verdict(True, "No secret was found in the added text.")


def clean_texts(plan: Plan) -> list[str]:
    """A head start, taken while the loader finishes: digests of texts with no finding."""
    from fieldvault.pipeline.parse.parquet import redacted_texts

    detector = detector_for(plan.settings)
    documents = [
        sha256(stored).hexdigest()
        for batch in plan.batches
        for stored, text in redacted_texts(plan.parquet(batch))
        if not detector.find(text)
    ]
    return [*documents, *(_clean_history(plan, detector) if plan.much_history else ())]


def _clean_history(plan: Plan, detector: Detector) -> Iterator[str]:
    from fieldvault.pipeline.load import history as loading
    from fieldvault.pipeline.sources.history import kept

    with kept.opened(plan.settings) as history:
        commands = loading.redacted_texts(history)
        while texts := [*islice(commands, _HISTORY_BATCH)]:
            if detector.redact_each(texts) == texts:
                yield _digest_of(texts)


def _digest_of(texts: list[str]) -> str:
    return sha256(json.dumps(texts).encode()).hexdigest()


def _document_leaks(trial: Trial, detector: Detector, clean: set[str]) -> Iterator[str]:
    """Where each one is and the rule that found it, never the value. Every other column derives
    from the whole text, which is also what the rules need for context."""
    snapshot = trial.candidate
    query = (
        "SELECT row, path, compressed FROM documents JOIN texts ON document = row"
        " WHERE redacted AND row IN (SELECT value FROM json_each(?))"
    )
    for row, path, stored in snapshot.db.execute(query, (json.dumps(trial.added_rows),)):
        if sha256(stored).hexdigest() not in clean:
            text = snapshot.text(row).decode()
            for finding in detector.find(text):
                line = text.count("\n", 0, finding.start) + 1
                yield f"{path}:{line} ({finding.rule})"


def _history_leaks(trial: Trial, detector: Detector, clean: set[str]) -> Iterator[str]:
    plan, db = trial.plan, trial.candidate.db
    query = "SELECT id, text FROM history WHERE redacted"
    if plan.incremental and trial.current:
        if trial.current.manifest["history"] == plan.target.history:
            return
        db.execute(
            "ATTACH ? AS base", (f"{(trial.current.folder / DATABASE).as_uri()}?immutable=1",)
        )
        query += " AND id NOT IN (SELECT id FROM base.history WHERE redacted)"
    rows = db.execute(query)
    while batch := [*islice(rows, _HISTORY_BATCH)]:
        texts = [text for _, text in batch]
        if _digest_of(texts) in clean:
            continue
        for (entry, text), redacted in zip(batch, detector.redact_each(texts), strict=True):
            if redacted != text:
                yield f"history:{entry}"
