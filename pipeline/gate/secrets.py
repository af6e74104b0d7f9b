"""Can the detector find a secret in what the candidate would serve?"""

import json
from collections.abc import Iterator
from itertools import islice

from fieldvault.guard.detect import Detector, detector_for
from fieldvault.pipeline.gate import Candidate, Verdict

_NAMED = 5
_HISTORY_BATCH = 20_000


def check(candidate: Candidate) -> Verdict:
    detector = detector_for(candidate.plan.settings)
    leaks = [*islice(_document_leaks(candidate, detector), _NAMED)]
    leaks += islice(_history_leaks(candidate, detector), _NAMED)
    if leaks:
        return Verdict(
            False,
            f"Secrets survived redaction: {'; '.join(leaks)}.",
            "Remove them from the source, or list harmless ones in redaction.exceptions.",
        )
    return Verdict(True, "No secret was found in the added text.")


def _document_leaks(candidate: Candidate, detector: Detector) -> Iterator[str]:
    """Yield where each secret is and the rule that found it, never its value."""
    added = "row IN (SELECT value FROM json_each(?))"
    query = f"SELECT row, path FROM documents WHERE redacted AND {added}"
    for row, path in candidate.db.execute(query, (json.dumps(candidate.added_rows),)):
        text = candidate.text(row).decode()
        for finding in detector.find(text):
            line = text.count("\n", 0, finding.start) + 1
            yield f"{path}:{line} ({finding.rule})"


def _history_leaks(candidate: Candidate, detector: Detector) -> Iterator[str]:
    if "history" not in candidate.written:
        return
    db, query = candidate.db, "SELECT id, text FROM history WHERE redacted"
    if (keys := candidate.written["history"]) is not None:
        query += f" AND row IN ({','.join(str(row) for (row,) in keys.get('history', ()))})"
    rows = db.execute(query)
    while batch := [*islice(rows, _HISTORY_BATCH)]:
        texts = [text for _, text in batch]
        for (entry, text), redacted in zip(batch, detector.redact_each(texts), strict=True):
            if redacted != text:
                yield f"history:{entry}"
