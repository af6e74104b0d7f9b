"""Does search still find things? Asked of the candidate, through the code that will serve it.

A probe is a few words of one passage or command, any of which may match, and it scores the
reciprocal rank of the first hit that holds them all. Probes come from the lowest public ids, so
that builds share them, and are compared with the scores that the current snapshot recorded: asking
both snapshots now would hide a ranking that got worse in the code.
"""

import json
import re
from collections.abc import Iterator
from itertools import islice
from statistics import fmean
from typing import Any

from fieldvault.pipeline.gate import Candidate, Verdict
from fieldvault.schemas.kinds import COMMAND, PASSAGE, Kind
from fieldvault.serve.search.keyword.ranking import Ranking
from fieldvault.serve.search.rows import searched_text
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault

_STANDING = 16  # probes of each kind in a full build
_AFTER_AN_EDIT = 3  # of those, besides one from the added documents
_ROWS_TRIED = 100
_WORDS, _FEWEST_WORDS = 6, 3
_DEPTH = 10
_FEWEST_PROBES = 4  # one unlucky probe must not reject a build
_LOWEST_SCORE = 0.3
_LARGEST_DROP = 0.3
_LARGEST_GOLD_DROP = 0.05
_HINT = "Look at `vault snapshot show` for it; `vault snapshot promote --force` overrules this."


def check(candidate: Candidate) -> Verdict:
    scores = dict(_probe_scores(candidate))
    recorded = _recorded(candidate.current)
    shared = scores.keys() & recorded.keys()
    details: dict[str, Any] = {"probes": scores}
    summary = f"{len(scores)} probes have an MRR of {fmean(scores.values() or [1]):.2f}"
    passed = len(scores) < _FEWEST_PROBES or fmean(scores.values()) >= _LOWEST_SCORE
    if len(shared) >= _FEWEST_PROBES:
        drop = fmean(recorded[probe] - scores[probe] for probe in shared)
        summary += f", {-drop:+z.2f} on the {len(shared)} shared with the current snapshot"
        passed &= drop <= _LARGEST_DROP
    if candidate.plan.settings.values["gate.gold_set"]:
        now = _gold_score(candidate, candidate)
        before = _gold_score(candidate, candidate.current) if candidate.current else now
        details["gold"] = {"ndcg": now, "before": before}
        summary += f"; the gold set has an nDCG@{_DEPTH} of {now:.3f}, after {before:.3f}"
        passed &= before - now <= _LARGEST_GOLD_DROP
    return Verdict(passed, f"{summary}.", "" if passed else _HINT, details)


def _recorded(current: Snapshot | None) -> dict[str, float]:
    reports = current.manifest["gate"] if current else []
    return next((r["details"].get("probes", {}) for r in reports if r["check"] == "retrieval"), {})


def _probe_scores(candidate: Candidate) -> Iterator[tuple[str, float]]:
    samples: list[tuple[str, tuple[str, ...], int]] = [("1", (), _STANDING)]
    if candidate.plan.incremental:
        added = "document IN (SELECT value FROM json_each(?))"
        samples = [("1", (), _AFTER_AN_EDIT), (added, (json.dumps(candidate.added_rows),), 1)]
    for kind in (PASSAGE, COMMAND):
        for where, values, count in samples:
            query = (
                f"SELECT row, id FROM {kind.table} WHERE {where} ORDER BY id LIMIT {_ROWS_TRIED}"
            )
            rows = [*candidate.db.execute(query, values)]
            probes = ((id_, _words(searched_text(candidate, kind, row))) for row, id_ in rows)
            for id_, words in islice((p for p in probes if len(p[1]) >= _FEWEST_WORDS), count):
                yield f"{kind.table}:{id_}", _score(candidate, kind, words)


def _words(text: str) -> list[str]:
    """Return the longest words, which are the likeliest to be rare."""
    distinct = dict.fromkeys(re.findall(r"\b[a-z][a-z0-9]{3,23}\b", text.lower()))
    return sorted(distinct, key=len, reverse=True)[:_WORDS]


def _score(snapshot: Snapshot, kind: Kind, words: list[str]) -> float:
    ranking = Ranking(snapshot, kind, " ".join(words), any_terms=True, repeats="drop")
    for rank, match in enumerate(islice(ranking.matches(), _DEPTH), 1):
        text = searched_text(snapshot, kind, match.row).lower()
        if all(word in text for word in words):
            return round(1 / rank, 3)
    return 0.0


def _gold_score(candidate: Candidate, snapshot: Snapshot) -> float:
    from fieldvault.serve.search.evaluate import evaluate, read_gold

    settings = candidate.plan.settings
    questions = read_gold(settings.path(settings.values["gate.gold_set"]))
    scores = evaluate(Vault(settings, snapshot), questions, modes=("keyword",), depth=_DEPTH)
    return float(scores["keyword"]["ndcg"])
