"""Telling the user what a scan passed over, and how to have it read."""

import os
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from typing import Any, NamedTuple

from fieldvault.pipeline.sources.files import FOLDER, Cause, Omission
from fieldvault.pipeline.sources.inputs import Scan
from fieldvault.schemas.formats import IGNORED, format_of
from fieldvault.schemas.store import Source
from fieldvault.serve.failures import quoted

_SUFFIXES_NAMED = 8
_SAID: dict[Cause, str] = {
    "on request": "Passed over in {}, since these formats are read on request",
    "no format": "Passed over in {}, since no format reads them",
    "hidden": "Passed over in {}, since they are hidden",
    "ignored": "Passed over in {}, as backups, packages or what git or Obsidian ignores",
    "ignored, but read": "Read in {}, although backups, packages or what git or Obsidian ignores",
}


class Remark(NamedTuple):
    message: str
    advice: str = ""


def counts(found: Scan) -> list[dict[str, Any]]:
    """Return how many files were passed over, by source, cause and suffix."""
    return [{**one._asdict(), "count": count} for one, count in sorted(found.omitted.items())]


def remarks(found: Scan) -> Iterator[Remark]:
    """Yield one remark for each source and cause."""
    for source in found.sources:
        for cause, said in _SAID.items():
            if suffixes := _by_suffix(found.omitted, source, cause):
                message = f"{said.format(source.path)}: {_listed(suffixes)}."
                yield Remark(message, _advice(source, cause, suffixes))


def without_documents(found: Scan, skipped: Container[str]) -> Iterator[str]:
    """Yield a warning for each source that has no file but those in `skipped`."""
    for root, files in found.files.items():
        if all(os.path.join(root, path) in skipped for path in files):
            yield f"{root} gives no document."


def _by_suffix(omitted: Mapping[Omission, int], source: Source, cause: Cause) -> Counter[str]:
    wanted = source.path, cause
    return Counter({one.suffix: n for one, n in sorted(omitted.items()) if one[:2] == wanted})


def _listed(suffixes: Counter[str]) -> str:
    named = suffixes.most_common(_SUFFIXES_NAMED)
    parts = [f"{count:,} {_kind(suffix, count)}" for suffix, count in named]
    rest = suffixes.total() - sum(count for _, count in named)
    return ", ".join(parts) + (f" and {rest:,} more" if rest else "")


def _kind(suffix: str, count: int) -> str:
    return f"folder{'s' * (count > 1)}" if suffix == FOLDER else suffix or "with no suffix"


def _advice(source: Source, cause: Cause, suffixes: Counter[str]) -> str:
    if cause == "ignored, but read":
        return f"To leave them out, {_changing(source, 'exclude', {IGNORED})}."
    names = {each.name for suffix in suffixes if (each := format_of(suffix))}
    if wanted := {"on request": names, "ignored": {IGNORED}}.get(cause):
        return f"To read them, {_changing(source, 'include', wanted)}."
    return ""


def _changing(source: Source, flag: str, names: set[str]) -> str:
    if source.origin == "settings":
        after = {*source.include} | names if flag == "include" else {*source.include} - names
        return f"set `include = {sorted(after)}` for this source in the settings"
    return f"run `vault sources add {quoted(source.path)} --{flag} {','.join(sorted(names))}`"
