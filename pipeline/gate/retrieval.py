"""Does search still find things? Asked of the candidate, through the code that will serve it.

A probe is a few words of one row, and it scores the reciprocal rank of the first hit that holds
them all. Probes come from the lowest public ids, so that builds share them, and are compared with
the scores that the current snapshot recorded: asking both snapshots now would hide a ranking that
got worse in the code. Each kind is judged by keyword, and by hybrid search where it has vectors.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from statistics import fmean
from typing import Any

from fieldvault.pipeline.gate import FORCE, Candidate, Verdict
from fieldvault.schemas.kinds import Kind
from fieldvault.schemas.parts import kinds_of
from fieldvault.schemas.store import NOTES, vectors_of
from fieldvault.serve.search.keyword.ranking import Ranking
from fieldvault.serve.search.rows import read_row, searched_text
from fieldvault.serve.snapshot import Snapshot
from fieldvault.serve.snapshot.reader import Vault

_STANDING = 12  # probes of each kind in a part that is new
_AFTER_AN_EDIT = 2  # of those, besides one from the rows that were written
_ROWS_TRIED = 100
_WORDS, _FEWEST_WORDS = 6, 3
_DEPTH = 10
_FEWEST_PROBES = 4  # one unlucky probe must not reject a build
_LOWEST_SCORE = 0.3
_LARGEST_DROP = 0.3
_LARGEST_GOLD_DROP = 0.05


def check(candidate: Candidate) -> Verdict:
    scores = dict([*_keyword_scores(candidate), *_hybrid_scores(candidate)])
    recorded = _recorded(candidate.current)
    summary, passed = "No row has the words for a probe, so search was not measured", True
    if scores:
        summary, passed = _judged(scores, recorded)
    for name, group in _by_search(scores).items():
        said, is_good = _judged(group, recorded)
        summary += "" if is_good else f"; of {name}, {said}"
        passed &= is_good
    unchanged = {kind.table for part in candidate.plan.linked for kind in kinds_of(part)}
    carried = {probe: score for probe, score in recorded.items() if _table(probe) in unchanged}
    details: dict[str, Any] = {"measured": len(scores), "probes": carried | scores}
    if candidate.plan.settings.values["gate.gold_set"]:
        current = candidate.current or candidate
        mode = "hybrid" if _embeds(candidate, candidate, current) else "keyword"
        now = _gold_score(candidate, candidate, mode)
        before = now if current is candidate else _gold_score(candidate, current, mode)
        details["gold"] = {"ndcg": now, "before": before, "mode": mode}
        summary += f"; the gold set has an nDCG@{_DEPTH} of {now:.3f}, after {before:.3f}"
        passed &= before - now <= _LARGEST_GOLD_DROP
    return Verdict(passed, f"{summary}.", "" if passed else FORCE, details)


def _judged(scores: dict[str, float], recorded: dict[str, float]) -> tuple[str, bool]:
    """Describe these scores, and say whether they are good enough."""
    summary = f"{len(scores)} probes have an MRR of {fmean(scores.values()):.2f}"
    passed = len(scores) < _FEWEST_PROBES or fmean(scores.values()) >= _LOWEST_SCORE
    if len(shared := scores.keys() & recorded.keys()) >= _FEWEST_PROBES:
        drop = fmean(recorded[probe] - scores[probe] for probe in shared)
        summary += f", {-drop:+z.2f} on the {len(shared)} shared with the current snapshot"
        passed &= drop <= _LARGEST_DROP
    return summary, passed


def _by_search(scores: dict[str, float]) -> dict[str, dict[str, float]]:
    """Group probes, which are named `[hybrid ]TABLE:ID`, by all but their id."""
    groups: dict[str, dict[str, float]] = defaultdict(dict)
    for probe, score in scores.items():
        groups[probe.partition(":")[0]][probe] = score
    return groups


def _table(probe: str) -> str:
    return probe.partition(":")[0].removeprefix("hybrid ")


def _recorded(current: Snapshot | None) -> dict[str, float]:
    reports = current.manifest["gate"] if current else []
    return next((r["details"].get("probes", {}) for r in reports if r["check"] == "retrieval"), {})


def _probes(
    candidate: Candidate, kind: Kind, standing: int, written: Iterable[list[int]] = ()
) -> Iterator[tuple[int, list[str]]]:
    """Yield the id and words of that many rows, and of one of those that were written."""
    rows = json.dumps([row for (row,) in islice(written, _ROWS_TRIED)])
    for where, count in (("?1 NOT NULL", standing), ("row IN (SELECT value FROM json_each(?))", 1)):
        query = f"SELECT row, id FROM {kind.table} WHERE {where} ORDER BY id LIMIT {_ROWS_TRIED}"
        found = [*candidate.db.execute(query, (rows,))] if count else []
        probes = ((id_, _words(_indexed_text(candidate, kind, row))) for row, id_ in found)
        yield from islice((probe for probe in probes if len(probe[1]) >= _FEWEST_WORDS), count)


def _indexed_text(snapshot: Snapshot, kind: Kind, row: int) -> str:
    """Return text by which a row can be found. A note's title is indexed with each of its rows."""
    return searched_text(snapshot, kind, row) if kind.in_notes else read_row(snapshot, kind, row)[0]


def _words(text: str) -> list[str]:
    """Return the longest words, which are the likeliest to be rare."""
    distinct = dict.fromkeys(re.findall(r"\b[^\W\d_][^\W_]{3,23}\b", text.lower()))
    return sorted(distinct, key=len, reverse=True)[:_WORDS]


def _score(snapshot: Snapshot, kind: Kind, rows: Iterable[int], words: list[str]) -> float:
    for rank, row in enumerate(islice(rows, _DEPTH), 1):
        text = searched_text(snapshot, kind, row).lower()
        if all(word in text for word in words):
            return round(1 / rank, 3)
    return 0.0


def _keyword_scores(candidate: Candidate) -> Iterator[tuple[str, float]]:
    for part, written in candidate.written.items():
        for kind in kinds_of(part):
            standing = _STANDING if written is None else _AFTER_AN_EDIT
            for id_, words in _probes(
                candidate, kind, standing, (written or {}).get(kind.table, ())
            ):
                # Kept data may be so large that ranking every row with any word takes seconds.
                ranking = Ranking(
                    candidate, kind, " ".join(words), any_terms=kind.in_notes, repeats="drop"
                )
                rows = (match.row for match in ranking.matches())
                yield f"{kind.table}:{id_}", _score(candidate, kind, rows, words)


def _embeds(candidate: Candidate, *snapshots: Snapshot) -> bool:
    """Whether these snapshots have this build's vectors, and the build may run the model."""
    model = candidate.plan.settings.values["embedding.enabled"] and candidate.plan.target.model
    return bool(model and all(snapshot.manifest["model"] == model for snapshot in snapshots))


def _hybrid_scores(candidate: Candidate) -> Iterator[tuple[str, float]]:
    """Probe each part whose vectors are new, and the notes after an edit, with only its vectors."""
    parts = candidate.plan.target.digests if _embeds(candidate, candidate) else {}
    for part in parts:
        is_new = vectors_of(part) in candidate.new_parts
        if not (is_new or (part == NOTES and vectors_of(part) in candidate.written)):
            continue
        others = {vectors_of(other): None for other in parts if other != part}
        with closing(Snapshot(candidate.folder, candidate.store, others)) as snapshot:
            vault = Vault(candidate.plan.settings, snapshot)
            for kind in kinds_of(part):
                for id_, words in _probes(candidate, kind, _FEWEST_PROBES if is_new else 1):
                    rows = _found(vault, kind, " ".join(words))
                    yield f"hybrid {kind.table}:{id_}", _score(snapshot, kind, rows, words)


def _found(vault: Vault, kind: Kind, query: str) -> Iterator[int]:
    """Yield the rows that `find` gives a user, and none if it had to do without the vectors."""
    from fieldvault.serve.search.hybrid.federation import LOCAL
    from fieldvault.serve.search.hybrid.operations import VAULT_FIND
    from fieldvault.serve.snapshot.references import parse_reference

    asked = {"kinds": [kind.name], "vaults": [LOCAL], "include_deprecated": True}
    page = VAULT_FIND(vault, {"query": query, "limit": _DEPTH, "max_chars": 20_000, **asked})
    for hit in page["results"] if page["mode"] == "hybrid" else ():
        id_ = parse_reference(hit["reference"]).id
        for (row,) in vault.snapshot().db.execute(f"SELECT row FROM {kind.table} WHERE id = {id_}"):
            yield row


def _gold_score(candidate: Candidate, snapshot: Snapshot, mode: str) -> float:
    from fieldvault.serve.search.evaluate import evaluate, read_gold

    settings = candidate.plan.settings
    questions = read_gold(settings.path(settings.values["gate.gold_set"]))
    scores = evaluate(Vault(settings, snapshot), questions, modes=(mode,), depth=_DEPTH)
    return float(scores[mode]["ndcg"])
