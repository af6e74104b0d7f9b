"""Recall questions: does the answer show in one of the first hits, with nothing more to open?"""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fieldvault.core.errors import BadInput
from fieldvault.schemas.kinds import KINDS
from fieldvault.serve.search.evaluate.gold import numbered_lines
from fieldvault.serve.search.evaluate.scoring import pages
from fieldvault.serve.search.hybrid.snippets import SNIPPET_CHARACTERS
from fieldvault.serve.search.paging import Record
from fieldvault.serve.snapshot.reader import Vault


class RecallQuestion(NamedTuple):
    query: str
    kind: str  # of the answer; the shares are reported for each
    want: re.Pattern[str]
    path: str | None  # where the answer must be from; any note will do for a command

    def is_answered_by(self, hit: Record) -> bool:
        shown = " ".join(hit.get("snippet", "").split())
        if hit["kind"] in KINDS and KINDS[hit["kind"]].reads_as != "command":
            shown = shown[:SNIPPET_CHARACTERS]
        return self.path in (None, hit.get("path")) and self.want.search(shown) is not None


def read_recall(file: Path) -> list[RecallQuestion]:
    """Read JSON lines of `q`, `want` and `kind`, with `path` if the answer is in one note."""
    questions = []
    for number, line in numbered_lines(file):
        try:
            entry = json.loads(line)
            kind, want = entry.get("kind", "command"), re.compile(entry["want"], re.IGNORECASE)
            path = None if kind == "command" else entry.get("path")
            questions.append(RecallQuestion(entry["q"].strip(), kind.strip(), want, path))
        except re.error as error:
            raise BadInput(f"`want` on line {number} of {file} is no pattern: {error}.") from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise BadInput(
                f"Line {number} of {file} is not a JSON object with `q` and `want`."
            ) from None
    if not questions:
        raise BadInput(f"{file} holds no questions.")
    return questions


def evaluate_recall(
    vault: Vault,
    questions: Sequence[RecallQuestion],
    modes: Iterable[str],
    depth: int = 10,
    *,
    rerank: bool = False,
    progress: Callable[[], object] = lambda: None,
) -> dict[str, dict[str, Any]]:
    """Return the shares answered in the top 1, 3 and `depth`, by mode and kind of question."""
    report: dict[str, dict[str, Any]] = {}
    for mode in modes:
        ranks: dict[str, list[tuple[str, int]]] = {}
        for question in questions:
            hits = next(pages(vault, question.query, mode, rerank, depth))
            found = (rank for rank, hit in enumerate(hits, 1) if question.is_answered_by(hit))
            ranks.setdefault(question.kind, []).append((question.query, next(found, depth + 1)))
            progress()
        report[mode] = {kind: _shares(ranks[kind], depth) for kind in sorted(ranks)}
    return report


def _shares(ranks: list[tuple[str, int]], depth: int) -> dict[str, Any]:
    return {
        "top": {
            str(top): round(sum(rank <= top for _, rank in ranks) / len(ranks), 4)
            for top in (1, min(3, depth), depth)
        },
        "questions": len(ranks),
        "missed": [query for query, rank in ranks if rank > depth],
    }
