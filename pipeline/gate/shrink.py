"""Has much vanished? A failing disk or a bad sync looks just like a mass deletion."""

from collections.abc import Iterator

from fieldvault.pipeline.gate import Candidate, Verdict
from fieldvault.schemas.kinds import KINDS
from fieldvault.serve.snapshot import Snapshot

_FEW = 10  # rows or files that may always go
_FEW_EMPTIED = 2  # people delete notes, and seldom empty them
_SHARE = 0.3  # of files, and of kept rows
_SHARE_OF_TEXT = 0.5  # and of what is parsed from it, which is spread unevenly over the files
_CHARACTERS = "SELECT coalesce(sum(characters), 0) FROM documents"


def check(candidate: Candidate) -> Verdict:
    counts, current = candidate.manifest["counts"], candidate.current
    if current is None:
        return Verdict(True, f"{counts['documents']:,} documents, and no snapshot to compare with.")
    if losses := [*_of_kinds(candidate, current), *_of_sources(candidate)]:
        hint = "Check that the sources are mounted and whole, or run `vault index --allow-shrink`."
        return Verdict(False, " ".join(losses[:5]), hint)
    before = current.manifest["counts"]["documents"]
    return Verdict(True, f"{counts['documents']:,} documents, after {before:,}.")


def _shrank(before: int, after: int, share: float, few: int = _FEW) -> bool:
    return before - after > max(few, before * share)


def _of_kinds(candidate: Candidate, current: Snapshot) -> Iterator[str]:
    before, after = current.manifest["counts"], candidate.manifest["counts"]
    # A few notes may hold most of the text, and editing or deleting them is the user's right.
    is_broad = len(candidate.plan.removed) > _FEW or (
        not candidate.plan.incremental
        and before["documents"] > _FEW
        and _many_differ(candidate, current)
    )
    shares = {"documents": _SHARE} | {
        kind.table: _SHARE_OF_TEXT if kind.in_notes else _SHARE
        for kind in KINDS.values()
        if is_broad or not kind.in_notes
    }
    measures = [(name, before.get(name, 0), after[name], share) for name, share in shares.items()]
    if is_broad:
        old, new = (snapshot.db.execute(_CHARACTERS).get for snapshot in (current, candidate))
        measures.append(("characters of text", old, new, _SHARE_OF_TEXT))
    for name, old, new, share in measures:
        if _shrank(old, new, share):
            yield f"The candidate has {new:,} {name}, down from {old:,}."


def _many_differ(candidate: Candidate, current: Snapshot) -> bool:
    """Whether a build from nothing changed many documents, or has a new parser that may have."""
    held = {identity for (identity,) in current.db.execute("SELECT identity FROM documents")}
    gone = held - {item.identity for item in candidate.plan.added}
    return len(gone) > _FEW or current.manifest["recipe"] != candidate.manifest["recipe"]


def _of_sources(candidate: Candidate) -> Iterator[str]:
    for root, loss in candidate.plan.losses.items():
        files, size = loss["files"], loss["bytes"]
        if _shrank(files, files - loss["emptied"], _SHARE, _FEW_EMPTIED):
            yield f"{loss['emptied']:,} of the {files:,} notes in {root} have become empty."
        elif _shrank(files, loss["files_left"], _SHARE):
            yield f"{root} has {loss['files_left']:,} notes, down from {files:,}."
        elif loss["smaller"] > _FEW and _shrank(size, loss["bytes_left"], _SHARE_OF_TEXT):
            yield f"{root} has {loss['bytes_left']:,} bytes of notes, down from {size:,}."
