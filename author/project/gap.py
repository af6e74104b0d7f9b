"""The gap report: which parts of a repository no note is about."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fieldvault.author.project.components import KINDS, Component
from fieldvault.serve.notes.records import timestamp
from fieldvault.serve.snapshot import Snapshot

_SHORTEST_NAME = 3  # a shorter one occurs in any text
_COVERAGES = ("covered", "mentioned", "uncovered")


def gap_report(repository: Path, components: list[Component], snapshot: Snapshot) -> dict[str, Any]:
    subjects, bodies = _searched_texts(snapshot)

    def entry(component: Component) -> dict[str, Any]:
        name = _plain(re.sub(r"(?<=.)\.[^\W_]+$", "", component.name))
        coverage = "uncovered"
        if len(name) >= _SHORTEST_NAME:
            coverage = (
                "covered" if name in subjects else "mentioned" if name in bodies else coverage
            )
        changed = component.changed
        return {
            "kind": component.kind,
            "name": component.name,
            "path": component.path,
            "mtime": None if changed is None else timestamp(datetime.fromtimestamp(changed, UTC)),
            "coverage": coverage,
            "covered": coverage == "covered",
        }

    entries = list(map(entry, components))
    newest_first = sorted(entries, key=lambda entry: entry["mtime"] or "", reverse=True)
    buckets = {name: [e for e in newest_first if e["coverage"] == name] for name in _COVERAGES}
    return {
        "repo": str(repository),
        "generatedAt": timestamp(datetime.now(UTC)),
        "surfaces": entries,
        **buckets,
        "missing": buckets["uncovered"],
        "gaps": buckets["uncovered"],
    }


def markdown_lines(report: dict[str, Any]) -> Iterator[str]:
    yield f"# Gaps in the notes on {report['repo']}"
    yield ""
    for name in ("surfaces", *_COVERAGES):
        yield f"- {name.capitalize()}: {len(report[name])}"
    for coverage in ("uncovered", "mentioned"):
        if report[coverage]:
            yield f"\n## {coverage.capitalize()}"
        for kind in KINDS:
            if entries := [entry for entry in report[coverage] if entry["kind"] == kind]:
                yield f"\n### {kind}\n"
                yield from map(_bullet, entries)


def _bullet(entry: dict[str, Any]) -> str:
    where = f" in `{entry['path']}`" if entry["path"] != entry["name"] else ""
    when = f", changed {entry['mtime'][:10]}" if entry["mtime"] else ""
    return f"- `{entry['name']}`{where}{when}"


def _searched_texts(snapshot: Snapshot) -> tuple[str, str]:
    """What the notes are about, and what they say; a line for each note."""
    rows: list[Any] = snapshot.db.execute(
        "SELECT row, path, title, tags, body_start,"
        " (SELECT json_group_array(target) FROM links WHERE document = row) FROM documents"
    ).fetchall()
    subjects = (
        " ".join([path.removesuffix(".md"), title, *json.loads(tags), *json.loads(targets)])
        for _, path, title, tags, _, targets in rows
    )
    bodies = (snapshot.text(row)[start:].decode() for row, *_, start, _ in rows)
    return "\n".join(map(_plain, subjects)), "\n".join(map(_plain, bodies))


def _plain(text: str) -> str:
    return re.sub(r"[\W_]+", " ", text.lower()).strip()
