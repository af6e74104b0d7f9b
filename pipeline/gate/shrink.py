"""Has much of the vault vanished? An empty mount point looks just like a mass deletion."""

from fieldvault.pipeline.gate import Candidate, Verdict

_TOLERATED_SHARE = 0.3
_TOLERATED_COUNT = 10


def check(candidate: Candidate) -> Verdict:
    before = candidate.current.manifest["counts"]["documents"] if candidate.current else 0
    after = candidate.manifest["counts"]["documents"]
    if before - after > max(_TOLERATED_COUNT, before * _TOLERATED_SHARE):
        return Verdict(
            False,
            f"The candidate has {after:,} documents, down from {before:,}.",
            "Check that every source folder is mounted, or build with --allow-shrink.",
        )
    return Verdict(True, f"{after:,} documents, after {before:,}.")
