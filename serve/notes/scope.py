"""Which notes a request is about, as a condition on `documents d`."""

import json
import re
from collections.abc import Sequence
from datetime import date
from unicodedata import normalize

from fieldvault.core.errors import BadInput
from fieldvault.serve.search.keyword import Where, all_of
from fieldvault.serve.snapshot import Snapshot

_PERIOD = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?)(?:[T ].*)?)?)?", re.ASCII)


def scope(
    *,
    folder: str | None = None,
    tag: str | Sequence[str] | None = None,
    after: str | None = None,
    before: str | None = None,
    include_deprecated: bool = True,
) -> Where:
    return all_of(
        _under(folder) if folder else None,
        _tagged([tag] if isinstance(tag, str) else tag) if tag else None,
        _dated(">=", period("after", after)) if after else None,
        _dated("<=", period("before", before)) if before else None,
        None if include_deprecated else Where("d.status != 'deprecated'"),
    )


def rows_in(snapshot: Snapshot, where: Where) -> set[int]:
    rows = snapshot.db.execute(f"SELECT row FROM documents d WHERE {where.sql}", where.values)
    return {row for (row,) in rows}


def period(name: str, written: str) -> str:
    """A year, a month or a day, as the start of an ISO date."""
    if match := _PERIOD.fullmatch(written.strip()):
        year, month, day = (int(part or 1) for part in match.groups())
        try:
            return "-".join(date(year, month, day).isoformat().split("-")[: match.lastindex])
        except ValueError:
            pass
    raise BadInput(f"`{name}` must be a date such as 2026-03-31, not `{written[:40]}`.")


def _under(folder: str) -> Where | None:
    folder = folder.removeprefix("./").strip("/")
    if folder in ("", "."):
        return None
    # `0` follows `/`, so the range holds exactly the paths under the folder.
    one_form = "d.path = ? || '.md' OR d.path > ? || '/' AND d.path < ? || '0'"
    forms = dict.fromkeys([folder, normalize("NFC", folder), normalize("NFD", folder)])
    return Where(
        " OR ".join([one_form] * len(forms)), tuple(form for form in forms for _ in range(3))
    )


def _tagged(tags: Sequence[str]) -> Where:
    return Where(
        "EXISTS (SELECT 1 FROM json_each(d.tags) WHERE value IN (SELECT value FROM json_each(?)))",
        (json.dumps([tag.removeprefix("#") for tag in tags]),),
    )


def _dated(comparison: str, bound: str) -> Where:
    return Where(
        f"d.date GLOB '[0-9][0-9][0-9][0-9]*' AND substr(d.date, 1, ?) {comparison} ?",
        (len(bound), bound),
    )
